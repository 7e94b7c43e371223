# SPDX-License-Identifier: GPL-2.0
"""Commands in the guest, each on a channel to its agent, guest/agent.c."""

import contextlib
import enum
import os
import queue
import socket
import struct
import threading
from collections.abc import Iterator, Sequence

from . import VmError

CHANNELS = 64
CHUNK = 1 << 17
HEADER = struct.Struct("<III")


class Type(enum.IntEnum):
    READY = 0
    START_PIPES = enum.auto()
    START_SOCKET = enum.auto()
    START_TERMINAL = enum.auto()
    INPUT = enum.auto()
    TAKEN = enum.auto()
    HANG_UP = enum.auto()
    OUTPUT = enum.auto()
    ERRORS = enum.auto()
    EXIT = enum.auto()


class GuestGoneError(VmError):
    pass


class Process:
    def __init__(self, link: "Link", channel: int) -> None:
        self.status: int | None = None
        self._link = link
        self._channel = channel
        self._events: queue.SimpleQueue[tuple[Type, bytes]] = queue.SimpleQueue()
        self._may_write = threading.Semaphore()
        self._ended = False

    def deliver(self, kind: Type, data: bytes) -> None:
        self._ended |= kind == Type.EXIT
        if kind in (Type.TAKEN, Type.EXIT):
            self._may_write.release()
        if kind != Type.TAKEN:
            self._events.put((kind, data))

    def _send(self, kind: Type, data: bytes = b"") -> None:
        with self._link.lock:
            if not self._ended:
                self._link.send(self._channel, kind, data)

    def _send_input(self, data: bytes) -> None:
        if not self._ended:
            self._may_write.acquire()
            self._send(Type.INPUT, data)

    def write(self, data: bytes) -> None:
        for start in range(0, len(data), CHUNK):
            self._send_input(data[start : start + CHUNK])

    def close_input(self) -> None:
        self._send_input(b"")

    def kill(self) -> None:
        self._send(Type.HANG_UP)

    def output(self, timeout: float | None = None) -> Iterator[tuple[Type, bytes]]:
        """Pieces of OUTPUT and ERRORS until the end. `timeout` is for each."""
        while self.status is None:
            try:
                kind, data = self._events.get(timeout=timeout)
            except queue.Empty:
                raise TimeoutError(f"the guest was silent for {timeout} s") from None
            if kind != Type.EXIT:
                yield kind, data
            elif data:
                self.status = int.from_bytes(data, "little")
            else:
                raise GuestGoneError("the guest stopped")


class Link:
    def __init__(self, port: socket.socket) -> None:
        self.lock = threading.Lock()
        self._port = port
        self._processes: dict[int, Process] = {}
        self._booted = threading.Event()
        self._gone = False
        threading.Thread(target=self._dispatch, daemon=True).start()

    def wait_for_agent(self, timeout: float) -> bool:
        return self._booted.wait(timeout) and not self._gone

    def send(self, channel: int, kind: Type, data: bytes) -> None:
        # The reader notices a guest that has gone, and tells each process.
        with contextlib.suppress(OSError):
            self._port.sendall(HEADER.pack(channel, kind, len(data)) + data)

    def start(self, mode: Type, folder: str, command: Sequence[str]) -> Process:
        words = b"".join(os.fsencode(word) + b"\0" for word in (folder, *command))
        with self.lock:
            if self._gone:
                raise GuestGoneError("the guest stopped")
            channel = min(set(range(CHANNELS)) - self._processes.keys())
            process = self._processes[channel] = Process(self, channel)
            self.send(channel, mode, words)
        return process

    def _dispatch(self) -> None:
        with contextlib.suppress(OSError), self._port.makefile("rb") as stream:
            while len(header := stream.read(HEADER.size)) == HEADER.size:
                channel, kind, size = HEADER.unpack(header)
                data = stream.read(size)
                if kind == Type.READY:
                    self._booted.set()
                    continue
                self._processes[channel].deliver(Type(kind), data)
                if kind == Type.EXIT:
                    del self._processes[channel]
        with self.lock:
            self._gone = True
            self._booted.set()
            for process in self._processes.values():
                process.deliver(Type.EXIT, b"")
