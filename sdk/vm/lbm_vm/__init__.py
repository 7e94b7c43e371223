# SPDX-License-Identifier: GPL-2.0
"""A throwaway QEMU guest with LBM's modules and emulated devices."""


class VmError(Exception):
    """A failure whose message is meant for the user."""
