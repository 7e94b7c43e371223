# SPDX-License-Identifier: GPL-2.0
"""What a keyboard's driver in the guest passes on to programs."""

import contextlib
import struct
import threading

from .channel import GuestGoneError, Type
from .guest import Guest

EVENT = struct.Struct("<16xHHi")
EV_KEY = 1
RELEASED, PRESSED = 0, 1
ROWS = {2: "1234567890", 16: "qwertyuiop", 28: "\n", 30: "asdfghjkl", 44: "zxcvbnm", 57: " "}
CHARACTERS = {first + n: key for first, row in ROWS.items() for n, key in enumerate(row)}


class KeyLog:
    """Reads the event devices of the input devices with `name` in their names."""

    def __init__(self, guest: Guest, name: str) -> None:
        self.typed = ""
        self.held: set[str] = set()
        find = f"grep -l '{name}' /sys/class/input/event*/device/name | cut -d/ -f5"
        nodes = guest.wait_for(f"nodes=$({find}) && cd /dev/input && ls ${{nodes:?}}").split()
        readers = "".join(f"exec 3</dev/input/{node}; cat <&3 & " for node in nodes)
        self._process = guest.start(f"{readers}echo open >&2; wait")
        self._output = self._process.output()
        next(self._output)
        # usbhid throws away the reports of the first 50 ms after an open.
        guest.run("sleep 0.1")
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self) -> None:
        with contextlib.suppress(GuestGoneError):
            for stream, data in self._output:
                for kind, code, value in EVENT.iter_unpack(data if stream == Type.OUTPUT else b""):
                    key = CHARACTERS.get(code, "?")
                    if (kind, value) == (EV_KEY, PRESSED):
                        self.held.add(key)
                        self.typed += key
                    elif (kind, value) == (EV_KEY, RELEASED):
                        self.held.discard(key)

    def close(self) -> None:
        self._process.kill()
