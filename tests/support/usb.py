"""Builds USB captures from transfers, in each recorder's format."""

import csv
import struct
from dataclasses import dataclass, field, replace

from lbm_vm.usb import descriptors as d
from lbm_vm.usb.device import Setup
from support.pcap import write_pcap

ISO, INTERRUPT, CONTROL, BULK = range(4)
DEVICE = d.device(0x1209, 0x0002)


@dataclass
class Event:
    id: int
    completes: bool
    pipe: int
    address: int
    endpoint: int
    length: int
    data: bytes = b""
    setup: bytes = b""
    status: int = 0
    frames: list = field(default_factory=list)  # offset and length
    time: float = 0


def usbmon(event, long=True):
    frames = b"".join(struct.pack("<iII4x", 0, *frame) for frame in event.frames)
    header = struct.pack(
        "<QcBBBHcc12xiII8s",
        *(event.id, b"C" if event.completes else b"S", event.pipe, event.endpoint, event.address),
        *(1, b"\0" if event.setup else b"-", b"\0" if event.data else b"<"),
        *(event.status if event.completes else -115, event.length, len(frames + event.data)),
        event.setup or struct.pack("<ii", 0, len(event.frames)),
    )
    more = struct.pack("<iiII", 0, 0, 0, len(event.frames)) if long else b""
    return header + more + frames + event.data


def usbpcap(event):
    more = b""
    if event.pipe == CONTROL:
        more = bytes([3 if event.completes else 0])
    if event.pipe == ISO:
        more = struct.pack("<III", 0, len(event.frames), 0)
        more += b"".join(struct.pack("<III", *frame, 0) for frame in event.frames)
    data = event.setup + event.data
    header = struct.pack(
        "<HQIHBHHBBI",
        *(27 + len(more), event.id, 0xC0000004 if event.status else 0, 0, event.completes, 1),
        *(event.address, event.endpoint, event.pipe, len(data)),
    )
    return header + more + data


def darwin(event):
    data = event.setup + event.data
    if event.frames:
        parts = [event.data[offset : offset + length] for offset, length in event.frames]
        padded = (struct.pack("<III16x", 28, len(p), 0) + p + bytes(-len(p) % 4) for p in parts)
        data = b"".join(padded)
    header = struct.pack(
        "<HBBIIIQIBBBB",
        *(0x100, 32, event.completes, event.length, 0xE0005000 if event.status else 0),
        *(len(event.frames), event.id, 0x01230000, 2, event.address, event.endpoint),
        {CONTROL: 0, ISO: 1, BULK: 2, INTERRUPT: 3}[event.pipe],
    )
    return header + data


FORMATS = {
    "usbmon": (220, usbmon),
    "usbmon-48": (189, lambda event: usbmon(event, long=False)),
    "usbpcap": (249, usbpcap),
    "darwin": (266, darwin),
}


class Capture:
    """Each transfer is two frames. Its method returns the number of the one with the data."""

    def __init__(self, address=5):
        self.address = address
        self.time = 1000.0
        self.events = []

    def transfer(self, pipe, endpoint, data, asked=None, setup=b"", status=0, frames=()):
        is_in = bool(endpoint & d.IN)
        size = len(data) if asked is None else asked
        common = {"id": len(self.events), "pipe": pipe, "address": self.address}
        common |= {"endpoint": endpoint, "frames": list(frames), "time": self.time}
        sent, got = (b"", data) if is_in else (data, b"")
        self.events += [
            Event(completes=False, length=size, data=sent, setup=setup, **common),
            Event(completes=True, length=len(data), data=got, status=status, **common),
        ]
        return len(self.events) - (not is_in)

    def control(self, request_type, request, value=0, index=0, data=b"", asked=None, status=0):
        size = len(data) if asked is None else asked
        setup = Setup(request_type, request, value, index, size).pack()
        return self.transfer(CONTROL, request_type & d.IN, data[:size], size, setup, status)

    def descriptor(self, kind, data, index=0, asked=None):
        return self.control(d.IN, 6, kind << 8 | index, 0, data, asked)

    def enumerate(self, device=DEVICE, configurations=(), strings=()):
        """As Linux does it."""
        self.descriptor(d.Kind.DEVICE, device[:8], asked=64)
        self.descriptor(d.Kind.DEVICE, device)
        for index, configuration in enumerate(configurations):
            self.descriptor(d.Kind.CONFIGURATION, configuration, index, asked=9)
            self.descriptor(d.Kind.CONFIGURATION, configuration, index)
        for index, text in enumerate(strings, 1):
            self.descriptor(d.Kind.STRING, d.string(text), index, asked=255)
        self.control(0, 9, value=configurations[0][5] if configurations else 1)
        return self

    def _with_late_data(self):
        for submission, completion in zip(self.events[::2], self.events[1::2], strict=True):
            yield replace(submission, data=b"")
            yield replace(completion, data=submission.data or completion.data)

    def save(self, path, format="usbmon", snap=None):
        link_type, encode = FORMATS[format]
        events = self._with_late_data() if format == "darwin" else self.events
        frames = [(event.time, encode(event)) for event in events]
        return write_pcap(path, link_type, [(t, data[:snap], len(data)) for t, data in frames])


def split_configurations(raw):
    while raw:
        total = int.from_bytes(raw[2:4], "little")
        yield raw[:total]
        raw = raw[total:]


def real_devices(table):
    """A capture in which each device of the table is plugged in, and whose each frame is."""
    with table.open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    capture, owners = Capture(), {}
    for number, row in enumerate(rows):
        raw = bytes.fromhex(row["hex"])
        capture.address = 2 + number
        start = len(capture.events)
        capture.enumerate(raw[:18], list(split_configurations(raw[18:])))
        owners |= dict.fromkeys(range(start + 1, len(capture.events) + 1), row["vid:pid"])
    return capture, owners
