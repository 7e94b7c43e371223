# SPDX-License-Identifier: GPL-2.0
"""A device that answers as one in a capture did."""

import base64
import collections
import json
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from .. import VmError
from .descriptors import IN, Kind, Transfer, split
from .device import GET_DESCRIPTOR, Device, Setup, Speed

ISOCHRONOUS_PIPE = 0
HUB_CLASS = 9
LONGEST_PAUSE = 0.1
# Before the driver's device node can be opened, what the device says would be lost.
START_SECONDS = 1


def _question(setup: Setup) -> Setup:
    """Hosts differ in the length that they ask for, and in a string's language."""
    is_string = setup[:2] == (IN, GET_DESCRIPTOR) and setup.value >> 8 == Kind.STRING
    return setup._replace(length=0, target=0 if is_string else setup.target)


class Reply(NamedTuple):
    data: bytes
    after_writes: int
    pause: float


@dataclass
class Recording:
    address: str
    packets: int = 0
    writes: int = 0
    last_reply: int = 0
    control: dict[Setup, bytes] = field(default_factory=dict)
    replies: dict[int, collections.deque[Reply]] = field(
        default_factory=lambda: collections.defaultdict(collections.deque)
    )

    def add(self, packet: dict[str, Any]) -> None:
        self.packets += 1
        self.address = f"{packet['busnum']}.{packet['devnum']}"
        data = base64.b64decode(packet["data"]).ljust(packet["data_length"], b"\0")
        answered = packet["direction"] == "rx" and not packet["status"]
        if "request" in packet:
            key = _question(Setup.parse(base64.b64decode(packet["request"])))
            if answered and len(data) >= len(self.control.get(key, b"")):
                self.control[key] = data
        elif not packet["endpoint"] & IN:
            self.writes += packet["direction"] == "tx" and packet["pipe"] != ISOCHRONOUS_PIPE
        elif answered:
            pause = min((packet["time"] - self.last_reply) / 1e9, LONGEST_PAUSE)
            self.replies[packet["endpoint"]].append(Reply(data, self.writes, pause))
            self.last_reply = packet["time"]

    def descriptor(self, kind: Kind) -> bytes:
        return self.control.get(Setup(IN, GET_DESCRIPTOR, kind << 8, 0, 0), b"")

    def is_playable(self) -> bool:
        device, configuration = self.descriptor(Kind.DEVICE), self.descriptor(Kind.CONFIGURATION)
        return len(device) >= 18 and device[4] != HUB_CLASS and len(configuration) > 9


class RecordedDevice(Device):
    def __init__(self, recording: Recording) -> None:
        super().__init__(recording.descriptor(Kind.DEVICE), [])
        self.recording = recording
        self.speed = self._speed()
        self._writes = 0
        self._next_reply: float | None = None

    def _speed(self) -> Speed:
        """The slowest that the descriptors allow, as few captures say."""
        if self.recording.descriptor(Kind.DEVICE)[7] == 9:
            return Speed.SUPER
        for each in split(self.recording.descriptor(Kind.CONFIGURATION)):
            if each[1] == Kind.ENDPOINT and len(each) >= 7:
                limit = 1023 if each[3] & 3 == Transfer.ISOCHRONOUS else 64
                if int.from_bytes(each[4:6], "little") > limit:
                    return Speed.HIGH
        return Speed.FULL

    def control(self, setup: Setup, data: bytes) -> bytes | None:
        recorded = self.recording.control.get(_question(setup))
        return super().control(setup, data) if recorded is None else recorded

    def write(self, endpoint: int, data: bytes) -> None:
        self._writes += 1

    def read(self, endpoint: int, size: int) -> bytes | None:
        now, script = time.monotonic(), self.recording.replies[endpoint]
        if self._next_reply is None:
            self._next_reply = now + START_SECONDS
        is_due = script and script[0].after_writes <= self._writes and now >= self._next_reply
        if is_due and not self.replies[endpoint]:
            self.send(endpoint, script.popleft().data)
            self._next_reply = now + (script[0].pause if script else 0)
        return super().read(endpoint, size)


def from_capture(lbm: Path, capture: Path, address: str = "") -> RecordedDevice:
    """The device at `address` (BUS.DEVICE), or else the busiest."""
    recordings: dict[int, Recording] = collections.defaultdict(lambda: Recording(""))
    command = [str(lbm), "replay", "--packets", "--", str(capture)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as replay:
        for packet in map(json.loads, replay.stdout or ()):
            recordings[packet["device"]].add(packet)
    if not recordings:
        raise VmError(f"{capture} has no USB device to play")

    playable = [each for each in recordings.values() if each.is_playable()]
    chosen = [each for each in playable if address in ("", each.address)]
    if not playable:
        raise VmError(f"{capture} lacks a device's descriptors; record it being plugged in")
    if not chosen:
        addresses = ", ".join(each.address for each in playable)
        raise VmError(f"{capture} has no device {address} to play; it has {addresses}")
    return RecordedDevice(max(chosen, key=lambda each: each.packets))
