# SPDX-License-Identifier: GPL-2.0
"""The parts of a boot-protocol keyboard (HID 1.11, appendix B)."""

import string
import struct

from .descriptors import Kind, Transfer, descriptor, endpoint, interface

REPORT_DESCRIPTOR = bytes.fromhex(
    "0501 0906 a101"  # a keyboard
    "0507 19e0 29e7 1500 2501 7501 9508 8102"  # 8 modifier bits
    "7508 9501 8101"  # a reserved byte
    "1900 2965 1500 2565 7508 9506 8100"  # 6 keys
    "c0"
)
USAGES = dict(zip(string.ascii_lowercase + "1234567890\n\x1b\b\t ", range(4, 45), strict=True))
RELEASE = bytes(8)


def keyboard_interface(number: int, address: int) -> bytes:
    hid = struct.pack("<HBBBH", 0x111, 0, 1, Kind.REPORT, len(REPORT_DESCRIPTOR))
    reports = endpoint(address, Transfer.INTERRUPT, size=8, interval=7)
    return interface(number, (3, 1, 1), descriptor(Kind.HID, hid), reports)


def press(character: str) -> bytes:
    return bytes([0, 0, USAGES[character], 0, 0, 0, 0, 0])


def keystrokes(text: str) -> list[bytes]:
    return [report for character in text for report in (press(character), RELEASE)]
