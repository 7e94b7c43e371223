# SPDX-License-Identifier: GPL-2.0
"""Families of devices. Each is a package whose plugs.py serves the option of its name."""

import importlib
from collections.abc import Callable
from pathlib import Path
from typing import Protocol, cast

from . import VmError
from .guest import Guest
from .tree import Tree

Plug = Callable[[Guest], object]


class UnknownDeviceError(VmError):
    pass


class Family(Protocol):
    HELP: str

    def prepare(self, tree: Tree, argument: str) -> Plug: ...


def families() -> dict[str, Family]:
    names = sorted(path.parent.name for path in Path(__file__).parent.glob("*/plugs.py"))
    return {n: cast(Family, importlib.import_module(f".{n}.plugs", __package__)) for n in names}
