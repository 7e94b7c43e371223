"""Builds Bluetooth captures in each format that replay reads."""

import struct

from support import shared
from support.bt_controller import ACL, COMMAND, EVENT, ISO, PEER, SCO, address, event
from support.pcap import write_pcap

BT_CAPTURES = shared("captures/bt/*")
TX, RX = 0, 1
HANDLE = 0x40
START, CONTINUATION = 2, 1
SECONDS = 1_600_000_000
BTSNOOP_EPOCH = 0x00DCDDB30F2F8000
# Link type 187, "h4", is not among them because it has no direction.
FORMATS = ["android", "android-bare", "btmon", "packetlogger", "h4-directed", "monitor"]

MONITOR_CODES = {COMMAND: (2, 2), EVENT: (3, 3), ACL: (4, 5), SCO: (6, 7), ISO: (18, 19)}
PACKETLOGGER_CODES = {COMMAND: (0, 0), EVENT: (1, 1), ACL: (2, 3), SCO: (8, 9)}


def words(*values):
    return struct.pack(f"<{len(values)}H", *values)


def acl(data, flags=START, handle=HANDLE):
    return bytes([ACL]) + words(handle | flags << 12, len(data)) + data


def l2cap(cid, data):
    return words(len(data), cid) + data


def reply(opcode, data):
    return event(0x0E, b"\1" + words(opcode) + data)


def write_btsnoop(path, link_type, records):
    """Each record is (flags, bytes, whole size)."""
    with open(path, "wb") as file:
        file.write(b"btsnoop\0" + struct.pack(">II", 1, link_type))
        for flags, data, size in records:
            stamp = BTSNOOP_EPOCH + SECONDS * 10**6
            file.write(struct.pack(">IIIIQ", size, len(data), flags, 0, stamp) + data)
    return path


class Capture:
    """Whatever adds packets returns the number of the last one's frame."""

    def __init__(self):
        self.packets = []
        self.index = 0

    def add(self, packet, direction=RX, kept=None):
        """`packet` starts with its H4 type. The capture has only `kept` bytes after that."""
        direction = {COMMAND: TX, EVENT: RX}.get(packet[0], direction)
        self.packets.append((self.index, packet[0], direction, packet[1:][:kept], len(packet) - 1))
        return len(self.packets)

    def note(self, code, data=b""):
        """A record of btmon's own."""
        self.packets.append((self.index, None, code, data, len(data)))
        return len(self.packets)

    def frame(self, cid, data, direction=RX, handle=HANDLE, size=0xFFFF):
        whole = l2cap(cid, data)
        for start in range(0, len(whole), size):
            flags = CONTINUATION if start else START
            self.add(acl(whole[start : start + size], flags, handle), direction)
        return len(self.packets)

    def connect(self, peer=PEER, handle=HANDLE):
        return self.add(event(0x03, b"\0" + words(handle) + address(peer) + b"\1\0"))

    def connect_le(self, peer=PEER, handle=HANDLE, role=0, peer_type=0, subevent=1):
        link = struct.pack("<BBHBB", subevent, 0, handle, role, peer_type) + address(peer)
        return self.add(event(0x3E, link.ljust({1: 19, 0x0A: 31, 0x29: 34}[subevent], b"\0")))

    def encrypt(self, handle=HANDLE):
        return self.add(event(0x08, b"\0" + words(handle) + b"\1"))

    def disconnect(self, handle=HANDLE):
        return self.add(event(0x05, b"\0" + words(handle) + b"\x13"))

    def _as_monitor(self):
        for index, kind, direction, data, size in self.packets:
            yield index, MONITOR_CODES[kind][direction] if kind else direction, data, size

    def _as_pcap(self, path, link_type, prefix):
        frames = []
        for _, kind, direction, data, size in self.packets:
            head = prefix(direction) + bytes([kind])
            frames.append((SECONDS, head + data, len(head) + size))
        return write_pcap(path, link_type, frames)

    def _as_android(self, path, link_type):
        records = []
        for _, kind, direction, data, size in self.packets:
            head = bytes([kind]) if link_type == 1002 else b""
            flags = direction | 2 * (kind in (COMMAND, EVENT))
            records.append((flags, head + data, len(head) + size))
        return write_btsnoop(path, link_type, records)

    def _as_packetlogger(self, path):
        with open(path, "wb") as file:
            for _, kind, direction, data, _ in self.packets:
                code = PACKETLOGGER_CODES[kind][direction]
                file.write(struct.pack(">IIIB", 9 + len(data), SECONDS, 0, code) + data)
        return path

    def save(self, path, format="btmon"):
        match format:
            case "android":
                return self._as_android(path, 1002)
            case "android-bare":
                return self._as_android(path, 1001)
            case "packetlogger":
                return self._as_packetlogger(path)
            case "h4":
                return self._as_pcap(path, 187, lambda _: b"")
            case "h4-directed":
                return self._as_pcap(path, 201, lambda direction: struct.pack(">I", direction))
            case "btmon":
                records = [(i << 16 | code, *rest) for i, code, *rest in self._as_monitor()]
                return write_btsnoop(path, 2001, records)
            case "monitor":
                frames = [
                    (SECONDS, struct.pack(">HH", index, code) + data, 4 + size)
                    for index, code, data, size in self._as_monitor()
                ]
                return write_pcap(path, 254, frames)
        raise ValueError(format)
