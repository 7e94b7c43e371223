# SPDX-License-Identifier: GPL-2.0
"""What every programmable controller does: NCI 1.0, with at most one tag in its field."""

import collections
import enum
import queue
from collections.abc import Callable

OK = b"\x00"
UNKNOWN_OPCODE = b"\x08"
MORE = 0x10
RF_CONNECTION = 0
MAX_PAYLOAD = 32

Tag = Callable[[bytes], bytes]
"""An ISO-DEP card: from a command APDU to its response."""


class Opcode(enum.IntEnum):
    RESET = 0x0000
    INIT = 0x0001
    SET_CONFIG = 0x0002
    CREDITS = 0x0006
    DISCOVER_MAP = 0x0100
    DISCOVER = 0x0103
    ACTIVATED = 0x0105
    DEACTIVATE = 0x0106


def _packet(start: int, payload: bytes) -> bytes:
    return start.to_bytes(2, "big") + bytes([len(payload)]) + payload


def command(opcode: int, payload: bytes = b"") -> bytes:
    return _packet(0x2000 | opcode, payload)


def response(opcode: int, payload: bytes = OK) -> bytes:
    return _packet(0x4000 | opcode, payload)


def notification(opcode: int, payload: bytes) -> bytes:
    return _packet(0x6000 | opcode, payload)


def data(payload: bytes, connection: int = RF_CONNECTION, more: bool = False) -> bytes:
    return _packet((connection | MORE * more) << 8, payload)


def field(value: bytes) -> bytes:
    return bytes([len(value)]) + value


def activation(uid: bytes = b"\x08LBM") -> bytes:
    """The payload that announces an NFC-A card on the ISO-DEP interface, and one credit."""
    technology = b"\x04\x00" + field(uid) + field(b"\x20")
    answer_to_select = field(b"\x78\x80\x70\x02")
    start = bytes([1, 2, 4, 0, MAX_PAYLOAD, 1])
    return start + field(technology) + bytes(3) + field(answer_to_select)


def echo(apdu: bytes) -> bytes:
    return apdu + b"\x90\x00"


class Controller:
    """`replies` has the packets that answer each command. Change it, or override a method."""

    def __init__(self, tag: Tag | None = None) -> None:
        self.tag = tag
        self.received: collections.deque[bytes] = collections.deque(maxlen=4096)
        self.outgoing: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._apdu = b""
        # No features, the Frame and ISO-DEP interfaces, and control packets of 255 bytes.
        abilities = bytes(4) + field(b"\x01\x02") + b"\x01\x00\x00\xff" + bytes(7)
        found = [notification(Opcode.ACTIVATED, activation())] if tag else []
        left = [notification(Opcode.DEACTIVATE, bytes(2))] if tag else []
        self.replies: dict[int, list[bytes]] = {
            Opcode.RESET: [response(Opcode.RESET, OK + b"\x10\x01")],
            Opcode.INIT: [response(Opcode.INIT, OK + abilities)],
            Opcode.SET_CONFIG: [response(Opcode.SET_CONFIG, OK + b"\x00")],
            Opcode.DISCOVER_MAP: [response(Opcode.DISCOVER_MAP)],
            Opcode.DISCOVER: [response(Opcode.DISCOVER), *found],
            Opcode.DEACTIVATE: [response(Opcode.DEACTIVATE), *left],
        }

    def send(self, *packets: bytes) -> None:
        """Gives the guest these bytes, whatever they are."""
        for packet in packets:
            self.outgoing.put(packet)

    def receive(self, packet: bytes) -> None:
        self.received.append(packet)
        if packet[0] >> 5:
            self.on_command(int.from_bytes(packet[:2], "big") & 0x0F3F, packet[3:])
        else:
            self.on_data(packet[3:], more=bool(packet[0] & MORE))

    def on_command(self, opcode: int, payload: bytes) -> None:
        self.send(*self.replies.get(opcode, [response(opcode, UNKNOWN_OPCODE)]))

    def on_data(self, payload: bytes, more: bool) -> None:
        self.send(notification(Opcode.CREDITS, bytes([1, RF_CONNECTION, 1])))
        self._apdu += payload
        if more or not self.tag:
            return
        reply, self._apdu = self.tag(self._apdu), b""
        for start in range(0, len(reply), MAX_PAYLOAD):
            end = start + MAX_PAYLOAD
            self.send(data(reply[start:end], more=end < len(reply)))
