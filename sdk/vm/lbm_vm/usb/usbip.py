# SPDX-License-Identifier: GPL-2.0
"""The device's side of USB/IP (Documentation/usb/usbip_protocol.rst)."""

import contextlib
import errno
import struct
import threading
import time
from dataclasses import dataclass

from ..channel import GuestGoneError, Process, Type
from .descriptors import IN
from .device import Device, Request, Setup

CMD_SUBMIT, CMD_UNLINK, RET_SUBMIT, RET_UNLINK = 1, 2, 3, 4
COMMAND = struct.Struct(">IIIIIIIiii8s")
REPLY = struct.Struct(">II12xiIiii8x")
FRAME = struct.Struct(">IIIi")
POLL_SECONDS = 0.01
FRAME_SECONDS = 0.001


@dataclass
class Urb:
    number: int
    endpoint: int
    size: int
    frames: list[tuple[int, int]]  # offset and length
    due: float = 0


class Connection:
    def __init__(self, device: Device, process: Process) -> None:
        self.device = device
        self._process = process
        self._waiting: dict[int, Urb] = {}
        self._open = True
        self._reader = threading.Thread(target=self._read_commands, daemon=True)
        self._reader.start()
        threading.Thread(target=self._answer_waiting, daemon=True).start()

    def close(self) -> None:
        self._process.kill()
        self._reader.join()

    def _read_commands(self) -> None:
        buffer = bytearray()
        with contextlib.suppress(GuestGoneError):
            for kind, data in self._process.output():
                buffer += data if kind == Type.OUTPUT else b""
                with self.device.changed:
                    while used := self._take_command(buffer):
                        del buffer[:used]
                    self.device.changed.notify_all()
        self._open = False

    def _take_command(self, buffer: bytearray) -> int:
        """The bytes that it used, or 0 until the command is whole."""
        if len(buffer) < COMMAND.size:
            return 0
        code, number, _, is_in, endpoint, victim, size, _, count, _, setup = COMMAND.unpack_from(
            buffer
        )
        if code == CMD_UNLINK:
            status = -errno.ECONNRESET if self._waiting.pop(victim, None) else 0
            self._process.write(REPLY.pack(RET_UNLINK, number, status, 0, 0, 0, 0))
            return COMMAND.size

        data_end = COMMAND.size + (0 if is_in else size)
        end = data_end + max(count, 0) * FRAME.size
        if len(buffer) < end:
            return 0
        frames = [frame[:2] for frame in FRAME.iter_unpack(buffer[data_end:end])]
        urb = Urb(number, endpoint | (IN if is_in else 0), size, frames)
        self._submit(urb, Setup.parse(setup), bytes(buffer[COMMAND.size : data_end]))
        return end

    def _submit(self, urb: Urb, setup: Setup, data: bytes) -> None:
        if not urb.endpoint & ~IN:
            self.device.received.append(Request(0, data, setup))
            reply = self.device.control(setup, data)
            self._complete(urb, reply or b"", -errno.EPIPE if reply is None else 0)
            return
        self.device.received.append(Request(urb.endpoint, data))
        if not urb.endpoint & IN:
            self.device.write(urb.endpoint, data)
        if urb.frames:
            queued = [each.due for each in self._waiting.values() if each.endpoint == urb.endpoint]
            urb.due = max([time.monotonic(), *queued]) + len(urb.frames) * FRAME_SECONDS
        if urb.frames or urb.endpoint & IN:
            self._waiting[urb.number] = urb
        else:
            self._complete(urb, b"")

    def _complete(self, urb: Urb, data: bytes, status: int = 0, frames: bytes = b"") -> None:
        data = data[: urb.size] if urb.endpoint & IN else b""
        size = len(data) if urb.endpoint & IN or status else urb.size
        header = REPLY.pack(RET_SUBMIT, urb.number, status, size, 0, len(urb.frames), 0)
        self._process.write(header + data + frames)

    def _complete_frames(self, urb: Urb) -> None:
        data = frames = b""
        for offset, length in urb.frames:
            is_in = urb.endpoint & IN
            part = (self.device.read(urb.endpoint, length) or b"") if is_in else bytes(length)
            data += part
            frames += FRAME.pack(offset, length, len(part), 0)
        urb.size = len(data)
        self._complete(urb, data, frames=frames)

    def _answer(self, urb: Urb) -> bool:
        if urb.frames:
            if time.monotonic() < urb.due:
                return False
            self._complete_frames(urb)
            return True
        data = self.device.read(urb.endpoint, urb.size)
        if data is not None:
            self._complete(urb, data)
        return data is not None

    def _answer_waiting(self) -> None:
        with self.device.changed:
            while self._open:
                blocked = set()
                for urb in list(self._waiting.values()):
                    if urb.endpoint not in blocked and self._answer(urb):
                        del self._waiting[urb.number]
                    else:
                        blocked.add(urb.endpoint)
                self.device.changed.wait(POLL_SECONDS)
