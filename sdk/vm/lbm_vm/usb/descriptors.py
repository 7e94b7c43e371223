# SPDX-License-Identifier: GPL-2.0
"""Builders for standard descriptors (USB 2.0, section 9.6)."""

import enum
import struct
from collections.abc import Iterator

IN = 0x80


class Kind(enum.IntEnum):
    DEVICE = 1
    CONFIGURATION = 2
    STRING = 3
    INTERFACE = 4
    ENDPOINT = 5
    BOS = 15
    HID = 0x21
    REPORT = 0x22


class Transfer(enum.IntEnum):
    CONTROL = 0
    ISOCHRONOUS = 1
    BULK = 2
    INTERRUPT = 3


def descriptor(kind: int, body: bytes) -> bytes:
    return bytes([2 + len(body), kind]) + body


def device(vendor: int, product: int, configurations: int = 1, version: int = 0x200) -> bytes:
    """Its strings are 1, 2 and 3."""
    identity = struct.pack("<HBBBBHHH", version, 0, 0, 0, 64, vendor, product, 0x100)
    return descriptor(Kind.DEVICE, identity + bytes([1, 2, 3, configurations]))


def split(chain: bytes) -> Iterator[bytes]:
    while len(chain) >= 2 and chain[0] >= 2:
        yield chain[: chain[0]]
        chain = chain[chain[0] :]


def configuration(*parts: bytes, value: int = 1) -> bytes:
    body = b"".join(parts)
    numbers = {each[2] for each in split(body) if each[1] == Kind.INTERFACE and len(each) > 2}
    header = struct.pack("<HBBBBB", 9 + len(body), len(numbers), value, 0, 0x80, 50)
    return descriptor(Kind.CONFIGURATION, header) + body


def interface(number: int, codes: tuple[int, int, int], *parts: bytes, setting: int = 0) -> bytes:
    """`codes` are the class, subclass and protocol."""
    body = b"".join(parts)
    endpoints = sum(each[1] == Kind.ENDPOINT for each in split(body))
    return descriptor(Kind.INTERFACE, bytes([number, setting, endpoints, *codes, 0])) + body


def endpoint(address: int, transfer: Transfer, size: int = 512, interval: int = 0) -> bytes:
    return descriptor(Kind.ENDPOINT, struct.pack("<BBHB", address, transfer, size, interval))


def string(text: str) -> bytes:
    return descriptor(Kind.STRING, text.encode("utf-16-le"))
