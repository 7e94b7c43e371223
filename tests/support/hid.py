"""HID devices for a guest or a capture, and the many ways in which a report can press a key."""

import struct
from collections.abc import Callable
from typing import NamedTuple

from lbm_vm.usb import descriptors as d
from lbm_vm.usb import keyboard
from lbm_vm.usb.descriptors import Kind, Transfer
from lbm_vm.usb.device import GET_DESCRIPTOR, Device
from support.usb import INTERRUPT, Capture

GET_REPORT = 1
SHIFT = 0xE1
AUDIO = [(1, 1, 0), (1, 2, 0)]


class Layout(NamedTuple):
    items: str
    report: Callable[[list[int]], bytes]  # from the usages of the keys that are down
    codes: tuple = (3, 0, 0)

    @property
    def descriptor(self):
        return bytes.fromhex(self.items)

    def down(self, text="", *more):
        return self.report([*(keyboard.USAGES[each] for each in text), *more])

    def typing(self, text):
        return [report for each in text for report in (self.down(each), self.down())]


def bits(numbers, size):
    return sum(1 << each for each in numbers).to_bytes(size, "little")


def array(values, size):
    return bytes(values).ljust(size, b"\0")


def boot_report(keys):
    modifiers = [each - 0xE0 for each in keys if each >= 0xE0]
    return bits(modifiers, 2) + array([each for each in keys if each < 0xE0], 6)


def application(items):
    return f"0501 0906 a101 {items} c0"


BOOT = Layout(keyboard.REPORT_DESCRIPTOR.hex(), boot_report, (3, 1, 1))
BITMAP = "0507 1900 29e7 1500 2501 7501 95e8 8102"
NKRO = Layout(application(BITMAP), lambda keys: bits(keys, 29))
POINTER = "0509 1901 2908 1500 2501 7501 9508 8102 0501 0930 0931 1581 257f 7508 9502 8106"
MOUSE = Layout(f"0501 0902 a101 {POINTER} c0", lambda keys: b"\1\5\5", (3, 1, 2))
# Report 1 is a mouse's and report 2 a keyboard's.
COMBINED = Layout(
    f"0501 0902 a101 8501 {POINTER} c0" + application(f"8502 {BITMAP}"),
    lambda keys: b"\2" + bits(keys, 29),
)
# Report 1 is an array of consumer controls, 2 a hook switch and mute, and 3 a keyboard's.
HEADSET = Layout(
    "050c 0901 a101 8501 1900 2aff02 1500 26ff02 7510 9501 8100 c0"
    "050b 0905 a101 8502 0920 092f 2501 7501 9502 8102 9506 8101 c0"
    + application(f"8503 {BITMAP}"),
    lambda keys: b"\3" + bits(keys, 29),
)
VOLUME_UP, ENTER_CHANNEL, NO_CONTROL = b"\1\xe9\0", b"\1\x84\0", b"\1\0\0"
MUTE_MICROPHONE, NO_BUTTON = b"\2\2", b"\2\0"

# A debug probe's: 64 bytes that only a program understands.
RAW = Layout("0600ff 0901 a101 0901 1500 26ff00 7508 9540 8102 c0", lambda keys: array(keys, 64))

ONE_KEY = "1500 2565 7508 9501 8100"
LAYOUTS = {
    "boot": BOOT,
    "bitmap": NKRO,
    "report IDs": COMBINED,
    "claims to be a mouse": BOOT._replace(codes=(3, 1, 2)),
    "push and pop": Layout(
        application(f"0507 a4 0600ff 0901 7508 9502 8102 b4 1900 2965 {ONE_KEY}"),
        lambda keys: b"\4\5" + array(keys, 1),
    ),
    "extended usages": Layout(
        application(f"050c 1b00000700 2b65000700 {ONE_KEY}"), lambda keys: array(keys, 1)
    ),
    "page after its usages": Layout(
        application(f"050c 1900 2965 0507 {ONE_KEY}"), lambda keys: array(keys, 1)
    ),
    "signed, wide and unaligned": Layout(
        application("7503 9501 8101 0507 1904 2965 159c 25fd 7528 8100 7505 8101"),
        lambda keys: ((keys[0] - 104) % 2**32 << 3 if keys else 0).to_bytes(6, "little"),
    ),
    "past 64 bytes": Layout(
        application(f"7508 9564 8101 0507 1900 2965 {ONE_KEY}"),
        lambda keys: bytes(100) + array(keys, 1),
    ),
    "relative": Layout(application(BITMAP.replace("8102", "8106")), NKRO.report),
}


class Hid(Device):
    """Interface N has the Nth layout and endpoint 0x81 + N. The `others` follow, by their codes."""

    def __init__(self, *layouts, others=(), product=0x0005):
        interfaces = []
        for number, layout in enumerate(layouts):
            hid = struct.pack("<HBBBH", 0x111, 0, 1, Kind.REPORT, len(layout.descriptor))
            reports = d.endpoint(0x81 + number, Transfer.INTERRUPT, size=128, interval=4)
            interfaces += [d.interface(number, layout.codes, d.descriptor(Kind.HID, hid), reports)]
        interfaces += [d.interface(*each) for each in enumerate(others, len(layouts))]
        self.name = f"Keys {product:04x}"
        self.layouts = layouts
        self.asked_report = None
        strings = ["LBM", self.name, self.name]
        super().__init__(d.device(0x1209, product), [d.configuration(*interfaces)], strings)

    def control(self, setup, data):
        if setup[:3] == (0x81, GET_DESCRIPTOR, Kind.REPORT << 8):
            return self.layouts[setup.target].descriptor
        if setup[:2] == (0xA1, GET_REPORT):
            return self.asked_report
        return super().control(setup, data)


class Session(Capture):
    """A capture of a Hid, which was plugged in `age` seconds before its first report."""

    def __init__(self, device, age=5.0, described=True):
        super().__init__()
        self.reports = 0
        self.plug(device, age, described)

    def plug(self, device, age=5.0, described=True):
        self.address += 1
        self.enumerate(
            device.descriptors[Kind.DEVICE, 0], [device.descriptors[Kind.CONFIGURATION, 0]]
        )
        for number, layout in enumerate(device.layouts if described else ()):
            self.describe(layout.descriptor, number)
        self.time += age

    def describe(self, descriptor, interface=0):
        self.control(0x81, GET_DESCRIPTOR, Kind.REPORT << 8, interface, descriptor)

    def send(self, reports, gap=0.001, interface=0):
        """The frames of the reports."""
        frames = []
        for report in reports:
            frames.append(self.transfer(INTERRUPT, 0x81 + interface, report))
            self.time += gap
        self.reports += len(frames)
        return frames

    def answer(self, report):
        self.reports += 1
        return self.control(0xA1, GET_REPORT, 0x100, 0, report)

    def type(self, layout, text, rate, interface=0):
        """The frames that press a key."""
        return self.send(layout.typing(text), 0.5 / rate, interface)[::2]
