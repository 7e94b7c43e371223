# SPDX-License-Identifier: GPL-2.0
"""The devices of `lbm vm --nfc`."""

import contextlib
import sys

from ..families import Plug, UnknownDeviceError
from ..guest import Guest
from ..tree import Tree
from .controller import Controller, echo
from .reader import Reader, RefusedError
from .stream import Connection

HELP = """\
--nfc devices:
  nci                   an NCI controller, powered up, with nothing in its field
  tag                   the same with an ISO-DEP card, which echoes each APDU
  nfcsim                the kernel's two simulated readers, which no hook covers
"""


def _plug(guest: Guest, controller: Controller) -> None:
    index = Connection(guest, controller).index
    with contextlib.closing(Reader(guest, index)) as reader:
        try:
            reader.power_up()
        except RefusedError as error:
            # A filter may well be the cause, and the command can then show it.
            print(f"lbm vm: nfc{index} did not power up ({error})", file=sys.stderr)


def prepare(tree: Tree, argument: str) -> Plug:
    if argument in ("nci", "tag"):
        return lambda guest: _plug(guest, Controller(echo if argument == "tag" else None))
    if argument == "nfcsim":
        return lambda guest: guest.run(["modprobe", "nfcsim"])
    raise UnknownDeviceError(f"no device like {argument!r}; --help lists them")
