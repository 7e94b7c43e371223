# SPDX-License-Identifier: GPL-2.0
"""The devices of `lbm vm --usb`."""

import re
from pathlib import Path

from .. import VmError
from ..families import Plug, UnknownDeviceError
from ..tree import Tree
from . import recorded
from .badusb import BadUsb
from .device import Device

QEMU_DEVICES = {"kbd": "usb-kbd", "mouse": "usb-mouse", "tablet": "usb-tablet"}
MAX_BADUSB_IMAGE = 256 << 20
HELP = """\
--usb devices:
  kbd, mouse, tablet    QEMU's input devices
  storage=IMAGE         a Bulk-Only drive; what the guest writes reaches IMAGE
  uas=IMAGE             the same over UAS
  badusb[=IMAGE]        a drive that is also a keyboard, and types every second
  replay=CAPTURE[@B.D]  the capture's busiest device, or the one at bus B, address D
"""


def _image(name: str) -> Path:
    path = Path(name)
    try:
        with path.open("rb") as image:
            if len(image.read(512)) < 512:
                raise VmError(f"{name} is smaller than a disk's sector; try `truncate -s 16M`")
    except OSError as error:
        raise VmError(f"cannot read {name}: {error.strerror}") from None
    return path


def _programmable(tree: Tree, kind: str, value: str) -> Device:
    if kind == "replay":
        addressed = re.fullmatch(r"(.+)@(\d+\.\d+)", value)
        capture, address = addressed.groups() if addressed else (value, "")
        return recorded.from_capture(tree.lbm, Path(capture), address)
    if value and _image(value).stat().st_size > MAX_BADUSB_IMAGE:
        raise VmError(f"{value} is too large: badusb keeps at most 256 MiB in memory")
    return BadUsb(Path(value).read_bytes() if value else None)


def prepare(tree: Tree, argument: str) -> Plug:
    """Reads what the device needs now, so that a mistake shows before the boot."""
    kind, _, value = argument.partition("=")
    if kind in QEMU_DEVICES and not value:
        return lambda guest: guest.add(QEMU_DEVICES[kind], bus="xhci.0")
    if kind in ("storage", "uas") and value:
        image = _image(value)
        return lambda guest: guest.add_disk(image, uas=kind == "uas", bus="xhci.0")
    if kind == "badusb" or (kind == "replay" and value):
        device = _programmable(tree, kind, value)
        return lambda guest: guest.plug(device)
    raise UnknownDeviceError(f"no device like {argument!r}; --help lists them")
