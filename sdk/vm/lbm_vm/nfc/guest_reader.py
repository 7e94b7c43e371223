# SPDX-License-Identifier: GPL-2.0
"""The guest's end of reader.py: each line calls a method. The numbers are <linux/nfc.h>'s."""

import ctypes
import errno
import socket
import struct
import sys

AF_NFC, NETLINK_GENERIC = 39, 16
REQUEST, ACKNOWLEDGE, DUMP = 0x1, 0x4, 0x300
ERROR, DONE = 2, 3
CONTROL_FAMILY, GET_FAMILY, FAMILY_ID, FAMILY_NAME = 16, 3, 1, 2
DEV_UP, START_POLL, STOP_POLL, GET_TARGET = 2, 6, 7, 8
DEVICE_INDEX, TARGET_INDEX, TARGET_NFCID1, IM_PROTOCOLS = 1, 4, 7, 13
ISO14443 = 4
MESSAGE = struct.Struct("IHH8x")
ATTRIBUTE = struct.Struct("HH")
U32 = struct.Struct("I")

Attributes = dict[int, bytes]


def _pack(attributes: Attributes) -> bytes:
    """The values' sizes are multiples of 4."""
    return b"".join(ATTRIBUTE.pack(4 + len(v), key) + v for key, v in attributes.items())


def _unpack(data: bytes) -> Attributes:
    attributes = {}
    while data:
        size, key = ATTRIBUTE.unpack_from(data)
        attributes[key] = data[ATTRIBUTE.size : size]
        data = data[size + -size % 4 :]
    return attributes


class Application:
    def __init__(self, index: int) -> None:
        self._index = index
        self._netlink = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, NETLINK_GENERIC)
        family = self._call(CONTROL_FAMILY, GET_FAMILY, ACKNOWLEDGE, {FAMILY_NAME: b"nfc\0"})
        self._family = int.from_bytes(family[FAMILY_ID], sys.byteorder)
        self._device = {DEVICE_INDEX: U32.pack(index)}
        self._tag: socket.socket | None = None

    def _call(self, family: int, command: int, flags: int, attributes: Attributes) -> Attributes:
        body = bytes([command, 1, 0, 0]) + _pack(attributes)
        self._netlink.send(MESSAGE.pack(MESSAGE.size + len(body), family, REQUEST | flags) + body)
        answer: Attributes = {}
        data = b""
        while True:
            data = data or self._netlink.recv(1 << 16)
            size, kind, _ = MESSAGE.unpack_from(data)
            body, data = data[MESSAGE.size : size], data[size:]
            if kind not in (ERROR, DONE):
                answer = _unpack(body[4:])
            elif code := struct.unpack_from("i", body)[0]:
                raise OSError(-code, "")
            else:
                return answer

    def _target(self) -> Attributes:
        return self._call(self._family, GET_TARGET, DUMP, self._device)

    def _connect(self) -> socket.socket:
        """Python cannot make this family's address."""
        tag = socket.socket(AF_NFC, socket.SOCK_SEQPACKET)
        (target,) = U32.unpack(self._target()[TARGET_INDEX])
        address = struct.pack("HIII", AF_NFC, self._index, target, ISO14443)
        if ctypes.CDLL(None, use_errno=True).connect(tag.fileno(), address, len(address)):
            raise OSError(ctypes.get_errno(), "")
        return tag

    def power_up(self) -> None:
        self._call(self._family, DEV_UP, ACKNOWLEDGE, self._device)

    def poll(self) -> None:
        protocols = {IM_PROTOCOLS: U32.pack(1 << ISO14443)}
        self._call(self._family, START_POLL, ACKNOWLEDGE, self._device | protocols)

    def stop_polling(self) -> None:
        self._call(self._family, STOP_POLL, ACKNOWLEDGE, self._device)

    def found(self) -> bytes:
        return self._target().get(TARGET_NFCID1, b"")

    def exchange(self, apdu: bytes) -> bytes:
        self._tag = self._tag or self._connect()
        self._tag.send(apdu)
        reply = self._tag.recv(1 << 16)
        # The kernel shuts the socket down just before it sets the error.
        if not reply:
            raise OSError(self._tag.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR), "")
        return reply[1:]

    def release(self) -> None:
        if self._tag:
            self._tag.close()
        self._tag = None


def main() -> None:
    application = Application(int(sys.argv[1]))
    for line in sys.stdin:
        name, *arguments = line.split()
        try:
            result = getattr(application, name)(*map(bytes.fromhex, arguments)) or b""
            print(f"ok {result.hex()}", flush=True)
        except OSError as error:
            print(f"error {errno.errorcode.get(error.errno or 0)}", flush=True)


if __name__ == "__main__":
    main()
