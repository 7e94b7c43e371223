# SPDX-License-Identifier: GPL-2.0
"""LBM's own programs. They end on any error, and replay confines itself, so they run apart."""

from __future__ import annotations

import os

from ._library import ROOT

SIGKILL = 9


class Scratch:
    """A file in memory."""

    def __init__(self, data: bytes = b"") -> None:
        self.fd = os.memfd_create("lbm")
        self.path = f"/proc/self/fd/{self.fd}"
        os.pwrite(self.fd, data, 0)

    def read(self) -> bytes:
        return os.pread(self.fd, os.fstat(self.fd).st_size, 0)

    def __enter__(self) -> Scratch:
        return self

    def __exit__(self, *exception: object) -> None:
        os.close(self.fd)


class Child:
    def __init__(self, program: str, arguments: list[str], files: dict[int, int]) -> None:
        """`files` says which of our descriptors it gets, by their numbers there."""
        path = os.path.join(ROOT, program)
        self._errors = Scratch()
        actions = [
            (os.POSIX_SPAWN_DUP2, ours, theirs)
            for theirs, ours in {**files, 2: self._errors.fd}.items()
        ]
        try:
            # In a group of its own, it outlives a Ctrl-C that the script catches.
            self._pid = os.posix_spawn(
                path, [path, *arguments], os.environ, file_actions=actions, setsid=True
            )
        except BaseException:
            os.close(self._errors.fd)
            raise
        self._parent = os.getpid()

    def messages(self) -> str:
        lines = self._errors.read().decode(errors="backslashreplace").splitlines()
        return "\n".join(line.removeprefix("lbm: ") for line in lines)

    def wait(self) -> int:
        pid = self._pid
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        self._pid = 0
        return status

    def close(self) -> None:
        if self._pid and self._parent == os.getpid():
            os.killpg(self._pid, SIGKILL)
            self.wait()
        os.close(self._errors.fd)
