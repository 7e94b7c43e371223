# SPDX-License-Identifier: GPL-2.0
"""Plugs a BadUSB device into a guest, first with no filter and then with one."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from lbm_vm import VmError
from lbm_vm.guest import Guest, boot
from lbm_vm.keys import KeyLog
from lbm_vm.qemu import has_kvm
from lbm_vm.tree import Tree
from lbm_vm.usb import badusb, keyboard

SOURCE = Path(__file__).resolve().parent.parent
FILTER = SOURCE / "examples/trusted_keyboard.c"
PATIENCE_SECONDS = 60


class Seen(NamedTuple):
    reports: int
    typed: str
    disk: str

    def __str__(self) -> str:
        keys = f"the keystrokes {self.typed!r} arrived" if self.typed else "no keystroke arrived"
        return f"the device sent {self.reports} reports, {keys}, and the drive read {self.disk!r}"


def say(text: str) -> None:
    print(f"==> {text}", file=sys.stderr)


def plug_in(guest: Guest) -> Seen:
    say("Plugging in a flash drive that is also a keyboard")
    device, reports = badusb.BadUsb(text=""), keyboard.keystrokes(badusb.TEXT)
    guest.plug(device)
    keys = KeyLog(guest, "Flash drive")
    device.send(badusb.KEYS, *reports)
    deadline = time.monotonic() + PATIENCE_SECONDS
    while device.reports_sent < len(reports) and time.monotonic() < deadline:
        time.sleep(0.1)
    disk = guest.wait_for("head -n1 /dev/sda")
    guest.settle()
    seen = Seen(device.reports_sent, keys.typed, disk)
    guest.unplug(device)
    guest.wait_for("! test -e /dev/sda")
    return seen


def demonstrate(tree: Tree, elf: Path) -> tuple[Seen, Seen]:
    how = "with KVM" if has_kvm() else "under emulation"
    say(f"Booting Debian's stock Linux {tree.release} in QEMU, {how}")
    with boot(tree) as guest:
        guest.run("modprobe lbm_usb")
        unfiltered = plug_in(guest)
        say(f"Loading {os.path.relpath(FILTER)}:\n\n{FILTER.read_text()}")
        subprocess.run([tree.lbm, "build", FILTER, "-o", elf], check=True)
        guest.run(["lbm", "load", elf.name], folder=str(elf.parent))
        filtered = plug_in(guest)
        print(f"\n{guest.run('lbm list').stdout}")
    return unfiltered, filtered


def main() -> None:
    try:
        with tempfile.TemporaryDirectory(prefix="lbm-demo-", dir="/tmp") as scratch:
            elf = Path(scratch) / "trusted_keyboard.o"
            unfiltered, filtered = demonstrate(Tree(SOURCE / "build"), elf)
    except VmError as error:
        sys.exit(f"error: {error}")
    print(f"With no filter:  {unfiltered}.\nWith the filter: {filtered}.")
    sound = Seen(2 * len(badusb.TEXT), badusb.TEXT, badusb.CONTENTS.decode().strip())
    if (unfiltered, filtered) != (sound, sound._replace(typed="")):
        sys.exit("error: that is not what should have happened")
    print("The filter stopped the keyboard and left the drive working.")


if __name__ == "__main__":
    main()
