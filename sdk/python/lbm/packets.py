# SPDX-License-Identifier: GPL-2.0
"""A packet of a capture, with the fields that a filter would see, from LBM's field table."""

from __future__ import annotations

import os
import struct
from collections.abc import Callable

from ._library import ROOT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, ClassVar

RX, TX, BIND = 1, 2, 4

# struct script_packet, and enum verdict, in sdk/replay.
_FRAME, _DEVICE, _VERDICT = (struct.Struct(code) for code in ("=Q", "=8xI", "=12xI"))
_CONTEXT, _HEAD = 16, 256
_VERDICTS = ("unwanted", "allow", "unknown", "drop")


class Packet:
    """`usb.idVendor` is `packet.idVendor` or `packet["usb.idVendor"]`."""

    __slots__ = ("_notes", "_record", "_rest")
    subsystem: ClassVar[str]
    _readers: ClassVar[dict[str, Callable[[Packet], Any]]]

    def __init__(
        self, record: bytes, rest: bytes, notes: tuple[dict[str, str], bytes] | None
    ) -> None:
        self._record = record
        self._rest = rest
        self._notes = notes

    @property
    def frame(self) -> int:
        """Wireshark's number. A Bluetooth frame can hold several packets."""
        return int(_FRAME.unpack_from(self._record)[0])

    @property
    def device(self) -> int:
        """The same for all packets of one device or connection."""
        return int(_DEVICE.unpack_from(self._record)[0])

    @property
    def verdict(self) -> str:
        """It is "unknown" if the capture lacks something that a filter reads."""
        return _VERDICTS[int(_VERDICT.unpack_from(self._record)[0])]

    @property
    def drops(self) -> dict[str, str]:
        """The reason of each filter that dropped it."""
        return self._notes[0] if self._notes else {}

    @property
    def dropped(self) -> bool:
        return self._notes is not None and bool(self._notes[0])

    @property
    def reason(self) -> str | None:
        return next(iter(self.drops.values()), None)

    @property
    def payload(self) -> bytes:
        """As much of it as the capture kept."""
        return self._record[_CONTEXT + _HEAD :]

    @property
    def changed(self) -> bytes | None:
        """The payload after the filters' changes, if they made any."""
        head = self._notes[1] if self._notes else b""
        return head + self.payload[len(head) :] if head else None

    def fields(self) -> dict[str, Any]:
        return {name: read(self) for name, read in self._readers.items()}

    def __getitem__(self, name: str) -> Any:
        return self._readers[name](self)

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    def __repr__(self) -> str:
        return f"<{self.subsystem} packet in frame {self.frame}: {self.verdict}>"


class Group:
    """A struct inside a context, such as `packet.hci`."""

    __slots__ = ("_packet",)

    def __init__(self, packet: Packet) -> None:
        self._packet = packet


def _reader(kind: str, offset: int, size: int) -> Callable[[Packet], Any]:
    element, _, count = kind.rstrip("]").partition("[")
    code = {1: "B", 2: "H", 4: "I", 8: "Q"}[size // int(count or 1)]
    layout = struct.Struct(f"={count}{code.lower() if element[0] == 's' else code}")
    unpack, start, end = layout.unpack_from, _CONTEXT + offset, offset + size

    def raw(packet: Packet) -> bytes:
        head = packet._record[start : _CONTEXT + min(end, _HEAD)]
        return head + packet._rest[max(offset - _HEAD, 0) : max(end - _HEAD, 0)]

    if element == "char":
        return lambda packet: raw(packet).partition(b"\0")[0].decode(errors="backslashreplace")
    if count:
        return raw if code == "B" else lambda packet: unpack(raw(packet))
    if end <= _HEAD:
        return lambda packet: unpack(packet._record, start)[0]
    return lambda packet: unpack(raw(packet))[0]


def _in_group(read: Callable[[Packet], Any]) -> Callable[[Group], Any]:
    return lambda group: read(group._packet)


def _namespace(
    readers: dict[str, Callable[[Packet], Any]], prefix: str, nested: bool
) -> dict[str, Any]:
    """A property for each member under `prefix`."""
    namespace: dict[str, Any] = {"__slots__": ()}
    for name, read in readers.items():
        member, dot, _ = name.removeprefix(prefix).partition(".")
        if not name.startswith(prefix) or member in namespace:
            continue
        if dot:
            read = type(member, (Group,), _namespace(readers, f"{prefix}{member}.", True))
        namespace[member] = property(_in_group(read) if nested else read)
    return namespace


_classes: dict[str, type[Packet]] = {}


def packet_class(subsystem: str) -> type[Packet]:
    if subsystem not in _classes:
        import json

        with open(os.path.join(ROOT, "share/lbm/fields.json"), "rb") as table:
            readers = {
                field["name"]: _reader(field["type"], field["offset"], field["size"])
                for field in json.load(table)
                if field["subsystem"] == subsystem
            }
        namespace = _namespace(readers, f"{subsystem}.", False)
        namespace |= {"subsystem": subsystem, "_readers": readers}
        _classes[subsystem] = type(f"{subsystem} packet", (Packet,), namespace)
    return _classes[subsystem]
