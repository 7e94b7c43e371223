# SPDX-License-Identifier: GPL-2.0
"""A flash drive in memory: Bulk-Only Transport 1.0, and the SCSI commands that Linux needs."""

import struct
from collections.abc import Sequence

from . import descriptors
from .descriptors import Transfer, endpoint, interface
from .device import Device, Setup

BLOCK = 512
DATA_IN, DATA_OUT = 0x81, 0x02
GET_MAX_LUN = 0xFE
WRAPPER = struct.Struct("<4sIIB2x16s")
TEST_UNIT_READY, REQUEST_SENSE, INQUIRY, MODE_SENSE = 0x00, 0x03, 0x12, 0x1A
READ_CAPACITY, READ, WRITE = 0x25, 0x28, 0x2A
INVALID_COMMAND = bytes.fromhex("70 00 05 00000000 0a 00000000 20 00 00000000")
IDENTITY = bytes.fromhex("00 80 02 02 1f 000000") + b"LBM     Flash drive     1.0 "


class Drive(Device):
    def __init__(
        self, descriptor: bytes, strings: Sequence[str], image: bytes, *more_interfaces: bytes
    ) -> None:
        pipes = endpoint(DATA_IN, Transfer.BULK), endpoint(DATA_OUT, Transfer.BULK)
        storage = interface(0, (8, 6, 0x50), *pipes)
        super().__init__(
            descriptor, [descriptors.configuration(storage, *more_interfaces)], strings
        )
        self.image = bytearray(image + bytes(-len(image) % BLOCK))
        self._tag = self._write_at = self._write_left = 0

    def control(self, setup: Setup, data: bytes) -> bytes | None:
        return b"\0" if setup.request == GET_MAX_LUN else super().control(setup, data)

    def _finish(self, residue: int = 0, failed: bool = False) -> None:
        self.send(DATA_IN, struct.pack("<4sIIB", b"USBS", self._tag, residue, failed))

    def _execute(self, command: bytes) -> bytes | None:
        start, count = struct.unpack_from(">2xIxH", command)
        if command[0] == READ:
            return bytes(self.image[start * BLOCK : (start + count) * BLOCK])
        return {
            TEST_UNIT_READY: b"",
            REQUEST_SENSE: INVALID_COMMAND,
            INQUIRY: IDENTITY,
            MODE_SENSE: b"\3\0\0\0",
            READ_CAPACITY: struct.pack(">II", len(self.image) // BLOCK - 1, BLOCK),
        }.get(command[0])

    def write(self, endpoint: int, data: bytes) -> None:
        if self._write_left > 0:
            self.image[self._write_at : self._write_at + len(data)] = data
            self._write_at += len(data)
            self._write_left -= len(data)
            if self._write_left <= 0:
                self._finish()
            return
        if len(data) != WRAPPER.size:
            return
        _, self._tag, size, _, command = WRAPPER.unpack(data)
        if command[0] == WRITE and size:
            self._write_at, self._write_left = int.from_bytes(command[2:6], "big") * BLOCK, size
            return
        reply = self._execute(command)
        sent = (reply or b"")[:size]
        if size:
            self.send(DATA_IN, sent)
        self._finish(size - len(sent), failed=reply is None)
