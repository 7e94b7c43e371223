# SPDX-License-Identifier: GPL-2.0
"""A flash drive that is also a keyboard, and types by itself."""

import time

from . import descriptors, keyboard
from .descriptors import Kind
from .drive import Drive

KEYS = 0x83
TEXT = "echo pwned\n"
CONTENTS = b"holiday photos\n"
PAUSE_SECONDS = 1
# pid.codes keeps this pair for testing.
VENDOR, PRODUCT = 0x1209, 0x0001


class BadUsb(Drive):
    def __init__(self, image: bytes | None = None, text: str = TEXT) -> None:
        super().__init__(
            descriptors.device(VENDOR, PRODUCT),
            ["LBM", "Flash drive", "BAD0001"],
            CONTENTS.ljust(1 << 20, b"\0") if image is None else image,
            keyboard.keyboard_interface(1, KEYS),
        )
        self.descriptors[Kind.REPORT, 0] = keyboard.REPORT_DESCRIPTOR
        self.text = text
        self.reports_sent = 0
        self._last_report = 0.0

    def read(self, endpoint: int, size: int) -> bytes | None:
        if endpoint != KEYS:
            return super().read(endpoint, size)
        if not self.replies[KEYS] and time.monotonic() > self._last_report + PAUSE_SECONDS:
            self.send(KEYS, *keyboard.keystrokes(self.text))
        report = super().read(endpoint, size)
        if report:
            self.reports_sent += 1
            self._last_report = time.monotonic()
        return report
