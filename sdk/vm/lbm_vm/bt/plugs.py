# SPDX-License-Identifier: GPL-2.0
"""The controllers of `lbm vm --bt`. BlueZ's btvirt emulates them, and links them by radio."""

import shutil

from .. import VmError
from ..families import Plug, UnknownDeviceError
from ..guest import Guest
from ..tree import Tree

KINDS = {"dual": ("-l1", 1), "pair": ("-l2", 2), "classic": ("-Bl2", 2), "le": ("-Ll2", 2)}
HELP = """\
--bt devices:
  dual                  a Classic and LE controller, powered off
  pair, classic, le     two that can reach each other: of both kinds, or of one
"""


def prepare(tree: Tree, argument: str) -> Plug:
    if argument not in KINDS:
        raise UnknownDeviceError(f"no Bluetooth device like {argument!r}; --help lists them")
    btvirt = shutil.which("btvirt", path=tree.bluez) or shutil.which("btvirt")
    if not btvirt:
        raise VmError("--bt needs btvirt; install bluez-test-tools, or run ci/build")
    option, count = KINDS[argument]

    def plug(guest: Guest) -> None:
        controllers = "ls /sys/class/bluetooth | grep -c '^hci[0-9]*$'"
        before = int(guest.run(f"modprobe hci_vhci && {{ {controllers} || true; }}").stdout)
        guest.start([btvirt, option])
        guest.wait_for(f"test $({controllers}) -ge {before + count}")

    return plug
