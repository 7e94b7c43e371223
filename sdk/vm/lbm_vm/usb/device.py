# SPDX-License-Identifier: GPL-2.0
"""What every programmable device does. Subclasses add their own requests and endpoints."""

import collections
import enum
import struct
import threading
from collections.abc import Sequence
from typing import NamedTuple

from .descriptors import IN, Kind, string

GET_STATUS = 0
GET_DESCRIPTOR = 6
ENGLISH = "\u0409"


class Speed(enum.IntEnum):
    FULL = 2
    HIGH = 3
    SUPER = 5


class Setup(NamedTuple):
    request_type: int
    request: int
    value: int
    target: int
    length: int

    @classmethod
    def parse(cls, packet: bytes) -> "Setup":
        return cls(*struct.unpack("<BBHHH", packet))

    def pack(self) -> bytes:
        return struct.pack("<BBHHH", *self)


class Request(NamedTuple):
    """Something that reached the device. A read has no data."""

    endpoint: int
    data: bytes
    setup: Setup | None = None


class Device:
    speed = Speed.HIGH

    def __init__(
        self, descriptor: bytes, configurations: Sequence[bytes], strings: Sequence[str] = ()
    ) -> None:
        self.descriptors: dict[tuple[int, int], bytes] = {(Kind.DEVICE, 0): descriptor}
        for index, configuration in enumerate(configurations):
            self.descriptors[Kind.CONFIGURATION, index] = configuration
        for index, text in enumerate([ENGLISH, *strings]):
            self.descriptors[Kind.STRING, index] = string(text)
        self.received: collections.deque[Request] = collections.deque(maxlen=4096)
        self.replies: dict[int, collections.deque[bytes]] = collections.defaultdict(
            collections.deque
        )
        self.changed = threading.Condition()

    def send(self, endpoint: int, *transfers: bytes) -> None:
        """Queues answers to the host's reads of an IN endpoint."""
        with self.changed:
            self.replies[endpoint].extend(transfers)
            self.changed.notify_all()

    def control(self, setup: Setup, data: bytes) -> bytes | None:
        """The reply to a control request; None stalls."""
        if not setup.request_type & IN:
            return b""
        if setup.request == GET_DESCRIPTOR:
            return self.descriptors.get(divmod(setup.value, 256))
        return bytes(2) if setup.request == GET_STATUS else None

    def write(self, endpoint: int, data: bytes) -> None:
        """Takes the host's data for an OUT endpoint."""

    def read(self, endpoint: int, size: int) -> bytes | None:
        """Up to `size` bytes for a waiting read, or None to be asked again soon."""
        waiting = self.replies[endpoint]
        if not waiting:
            return None
        data = waiting.popleft()
        if len(data) > size:
            waiting.appendleft(data[size:])
        return data[:size]
