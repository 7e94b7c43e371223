"""The examples in docs/python.md, and the captures that they read."""

import re

from lbm_vm.usb import descriptors as d
from support import BUILD, SOURCE, bt_capture
from support.bt_controller import event
from support.usb import BULK, DEVICE, Capture

PACKAGE = BUILD / "lib/lbm/python"
TOOLS = SOURCE / "examples/python"
PAGE = (SOURCE / "docs/python.md").read_text()
_EXAMPLES = re.findall(r"```python\n(.*?)```\n\n```text\n(.*?)```", PAGE, re.S)
assert len(_EXAMPLES) == PAGE.count("```python")
REPLAYED = [(code, output) for code, output in _EXAMPLES if "replay(" in code]
ATTACHED = [example for example in _EXAMPLES if example not in REPLAYED]
COMMANDS = re.findall(r"^\$ (.*)\n((?:(?!\$ |```).*\n)*)", PAGE, re.M)


def write_captures(folder):
    drive = Capture().enumerate(DEVICE, strings=["Maker", "Drive", "1"])
    for data in (b"\xeb\x3c".ljust(512), b"\xeb\x3c".ljust(512), b"\x70\0".ljust(70)):
        drive.transfer(BULK, d.IN | 1, data)
    for number, each in enumerate(drive.events):
        each.time += number / 1000
    drive.save(folder / "drive.pcap")

    headset = bt_capture.Capture()
    for opcode in (0x0C03, 0x1001, 0x1009):
        headset.add(bt_capture.reply(opcode, b"\0"))
    headset.connect()
    for _ in range(12):
        headset.add(event(0x13, b"\1" + bt_capture.words(bt_capture.HANDLE, 1)))
    headset.disconnect()
    headset.connect_le()
    headset.save(folder / "headset.btsnoop")
