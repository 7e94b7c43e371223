"""A Bluetooth controller that a test drives from the host, and sockets into the guest's stack."""

import contextlib
import itertools
import struct
import threading

from lbm_vm.channel import GuestGoneError, Type
from support import BUILD
from support.bench import eventually

COMMAND, ACL, SCO, EVENT, ISO = range(1, 6)
RAW, USER, MANAGEMENT = 0, 1, 3
OURS, PEER, STRANGER = 0x00AA01000001, 0x001122334455, 0x00DEADBEEF00
ACL_SIZE, ACL_BUFFERS = 48, 2
SIGNALLING, ATT, LE_SIGNALLING, SMP = 1, 4, 5, 6


def address(number):
    return number.to_bytes(6, "little")


def command(opcode, parameters=b""):
    return struct.pack("<BHB", COMMAND, opcode, len(parameters)) + parameters


def event(code, parameters):
    return bytes([EVENT, code, len(parameters)]) + parameters


def signal(code, data, identifier=1):
    return struct.pack("<BBH", code, identifier, len(data)) + data


class Socket:
    """One of tests/tools/btrelay.c."""

    def __init__(self, guest, *arguments):
        self.packets = []
        self.readiness = 0
        self._writing = threading.Lock()
        self._process = guest.start([BUILD / "tests/btrelay", *arguments])
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        eventually(lambda: self.readiness)

    def _read(self):
        buffer = b""
        with contextlib.suppress(GuestGoneError):
            for kind, data in self._process.output():
                buffer += data if kind == Type.OUTPUT else b""
                while len(buffer) >= (end := 2 + int.from_bytes(buffer[:2], "little")):
                    packet, buffer = buffer[2:end], buffer[end:]
                    self.readiness += not packet
                    if packet:
                        self.take(packet)

    def take(self, packet):
        self.packets.append(packet)

    def send(self, packet):
        with self._writing:
            self._process.write(struct.pack("<H", len(packet)) + packet)

    def ask(self, packet, is_answer):
        start = len(self.packets)
        self.send(packet)
        return eventually(lambda: next(filter(is_answer, self.packets[start:]), None), 20)

    def status_of(self, opcode, parameters=b""):
        """Sends an HCI command."""
        code = struct.pack("<H", opcode)
        answer = self.ask(
            command(opcode, parameters),
            lambda p: (p[1], p[4:6]) == (0x0E, code) or (p[1], p[5:7]) == (0x0F, code),
        )
        return answer[6] if answer[1] == 0x0E else answer[3]

    def close(self):
        self._process.kill()
        self._reader.join()


# What follows the status. Any other reply is zeros, longer than the stack needs.
REPLIES = {
    0x0C14: bytes(248),
    0x1001: bytes([8, 0, 0, 8, 0xF1, 5, 0, 0]),
    0x1002: bytes(20) + b"\x10" + bytes(43),  # it can read a key's size
    0x1003: bytes.fromhex("0400000040000000"),  # encryption, and LE
    0x1005: struct.pack("<HBHH", ACL_SIZE, 60, ACL_BUFFERS, ACL_BUFFERS),
    0x1009: address(OURS),
    0x2002: struct.pack("<HB", ACL_SIZE, ACL_BUFFERS),
    0x201C: b"\xff" * 8,
}


class Controller(Socket):
    def __init__(self, guest):
        self.commands, self.frames, self.index = [], [], None
        self.key_size = 16
        self._partial = {}
        self._handles = itertools.count(0x40)
        self._guest, self._sockets = guest, []
        guest.run("modprobe -a hci_vhci lbm_bt")
        super().__init__(guest, "vhci")
        self.send(b"\xff\0")
        self._management = self.open("hci", 0xFFFF, MANAGEMENT)
        eventually(lambda: self.index is not None and self.manage(0x04) == 0)

    def open(self, *arguments):
        self._sockets.append(Socket(self._guest, *arguments))
        return self._sockets[-1]

    def close(self):
        for each in self._sockets:
            each.close()
        super().close()

    def manage(self, opcode, parameters=b""):
        """The status of a command to the kernel's management interface."""
        request = struct.pack("<HHH", opcode, self.index, len(parameters)) + parameters
        return self._management.ask(request, lambda p: p[0] in (1, 2) and p[6:8] == request[:2])[8]

    def power_on(self):
        for setting in (0x0D, 0x07, 0x09, 0x05):  # LE, connectable, bondable, powered
            assert self.manage(setting, b"\1") == 0
        return self

    def got(self, opcode):
        return [parameters for code, parameters in self.commands if code == opcode]

    def take(self, packet):
        super().take(packet)
        if packet[0] == 0xFF:
            self.index = int.from_bytes(packet[2:4], "little")
        elif packet[0] == COMMAND:
            self.commands.append((int.from_bytes(packet[1:3], "little"), packet[4:]))
            self._answer(*self.commands[-1])
        elif packet[0] == ACL:
            self._take_fragment(int.from_bytes(packet[1:3], "little") & 0xFFF, packet[5:])

    def _take_fragment(self, handle, data):
        data = self._partial.pop(handle, b"") + data
        size, cid = struct.unpack_from("<HH", data)
        if len(data) < 4 + size:
            self._partial[handle] = data
        else:
            self.frames.append((cid, data[4:]))
        self.send(event(0x13, struct.pack("<BHH", 1, handle, 1)))

    def _sequel(self, opcode, parameters):
        """The event that ends a command which is answered by Command Status."""
        handle, peer = parameters[:2], parameters[:6]
        if opcode in (0x0405, 0x0409):
            return event(0x03, struct.pack("<BH6sBB", 0, self.new_handle(), peer, 1, 0))
        if opcode == 0x200D:
            link = struct.pack("<BBHB", 1, 0, self.new_handle(), 0) + parameters[5:12]
            return event(0x3E, link + struct.pack("<HHHB", 24, 0, 200, 0))
        return {
            0x0406: event(0x05, b"\0" + handle + b"\x16"),
            0x0419: event(0x07, b"\0" + peer + bytes(248)),
            0x041B: event(0x0B, b"\0" + handle + bytes(8)),
            0x2016: event(0x3E, b"\4\0" + handle + bytes(8)),
        }.get(opcode)

    def _answer(self, opcode, parameters):
        if sequel := self._sequel(opcode, parameters):
            self.send(event(0x0F, struct.pack("<BBH", 0, 1, opcode)))
            self.send(sequel)
            return
        replies = REPLIES | {0x1408: parameters + bytes([self.key_size])}
        self.send(event(0x0E, struct.pack("<BHB", 1, opcode, 0) + replies.get(opcode, bytes(16))))

    def new_handle(self):
        self.handle = next(self._handles)
        return self.handle

    def call(self, peer=PEER):
        self.send(event(0x04, address(peer) + bytes(3) + b"\1"))

    def connect(self, peer=PEER):
        before = len(self.got(0x0419))
        self.call(peer)
        eventually(lambda: len(self.got(0x0419)) > before)
        self.sync()

    def connect_le(self, peer=PEER, random=False):
        """We are the peripheral."""
        link = struct.pack("<BHBB", 0, self.new_handle(), 1, random) + address(peer)
        self.send(event(0x3E, b"\1" + link + struct.pack("<HHHB", 24, 0, 200, 0)))
        self.sync()

    def encrypt(self):
        self.send(event(0x08, struct.pack("<BHB", 0, self.handle, 1)))
        self.sync()

    def disconnect(self):
        self.send(event(0x05, struct.pack("<BHB", 0, self.handle, 0x13)))

    def send_frame(self, cid, data):
        frame = struct.pack("<HH", len(data), cid) + data
        for start in range(0, len(frame), ACL_SIZE):
            part, flags = frame[start : start + ACL_SIZE], 0x1000 if start else 0x2000
            self.send(struct.pack("<BHH", ACL, self.handle | flags, len(part)) + part)

    def sync(self):
        """Returns once the stack has taken in all that we sent, and has answered it."""
        if not hasattr(self, "raw"):
            self.raw = self.open("hci", self.index, RAW)
        for _ in range(3):
            assert self.raw.status_of(0x1009) == 0

    def answers(self, cid, data):
        """What the stack sends in reply to a frame."""
        start = len(self.frames)
        self.send_frame(cid, data)
        self.sync()
        return [data for _, data in self.frames[start:]]

    def signals(self, code):
        on_signalling = (data for cid, data in self.frames if cid in (SIGNALLING, LE_SIGNALLING))
        return [data for data in on_signalling if data[0] == code]

    def open_channel(self, psm=0x1001):
        """A Classic channel. Ours is 0x50. Returns the listener's socket and its channel."""
        listener = self.open("l2cap", psm, 0)
        request = eventually(lambda: self.signals(0x0A))[-1]
        self.send_frame(SIGNALLING, signal(0x0B, struct.pack("<HHI", 2, 0, 0), request[1]))
        self.send_frame(SIGNALLING, signal(0x02, struct.pack("<HH", psm, 0x50)))
        request = eventually(lambda: self.signals(0x04))[-1]
        (cid,) = struct.unpack_from("<H", self.signals(0x03)[-1], 4)
        self.send_frame(SIGNALLING, signal(0x05, struct.pack("<HHH", cid, 0, 0), request[1]))
        self.send_frame(SIGNALLING, signal(0x04, struct.pack("<HH", cid, 0), 2))
        eventually(lambda: listener.readiness == 2)
        return listener, cid

    def open_le_channel(self, credits, psm=0x81):
        listener = self.open("l2cap", psm, 1)
        request = struct.pack("<HHHHH", psm, 0x50, 100, 100, credits)
        self.send_frame(LE_SIGNALLING, signal(0x14, request))
        eventually(lambda: listener.readiness == 2)
        return listener, struct.unpack_from("<H", eventually(lambda: self.signals(0x15))[-1], 4)[0]
