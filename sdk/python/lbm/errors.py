# SPDX-License-Identifier: GPL-2.0
"""What can go wrong. Each message has the cause, and the fix where there is one."""


class Error(Exception):
    """The base of all the others."""


class CompileError(Error):
    """The C or the rule has a mistake. The message has the compiler's."""


class ObjectError(Error):
    """A filter's file cannot be read or written, or is damaged, or has no LBM_FILTER."""


class ParameterError(Error, ValueError):
    """There is no such parameter, or it cannot have that value."""


class LoadError(Error):
    """The filters were not attached, and nothing has changed."""


class PrivilegeError(LoadError, PermissionError):
    """It needs root."""


class ModuleError(LoadError):
    """A kernel module is not loaded, or is of another release."""


class VerifierError(LoadError):
    """The kernel refused a filter. `log` is the verifier's own."""

    log = ""


class MapError(Error):
    """The map cannot do that."""


class MapFullError(MapError):
    """The hash has no room for another key."""


class ReplayError(Error):
    """The capture cannot be read or judged, or a filter crashed on it."""


class StateError(Error):
    """The call needs attach() or replay() first, or detach()."""


class EndOfCapture(Error, EOFError):
    """A loop waits for more from a replay that has ended."""
