# SPDX-License-Identifier: GPL-2.0
"""Where a program's maps are: in the kernel, in a replay, or at rest between them."""

from __future__ import annotations

import errno
import os
from collections import deque
from collections.abc import Callable, Iterator

from . import _library as c
from .errors import StateError
from .values import Array, BitField, Codec, Composite, Integer, Member, PerProcessor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _members(struct: c.Type, bit_offset: int = 0) -> Iterator[tuple[str, Member]]:
    for member in struct.members[: struct.count]:
        kind, at = member.type.contents, bit_offset + member.bit_offset
        name = member.name.decode(errors="replace")
        if not name:
            yield from _members(kind, at) if kind.kind in (c.STRUCT, c.UNION) else ()
        elif member.bits:
            yield name, BitField(at, member.bits, kind.kind in (c.SIGNED, c.CHAR))
        else:
            yield name, Member(_codec(kind), at // 8)


def _codec(kind: c.Type) -> Codec:
    if kind.kind in (c.STRUCT, c.UNION):
        return Composite(kind.name.decode(errors="replace"), kind.size, dict(_members(kind)))
    if kind.kind == c.ARRAY:
        element = kind.element.contents
        if element.size == 1 and element.kind in (c.CHAR, c.UNSIGNED):
            return Codec(kind.size, is_text=element.kind == c.CHAR)
        return Array(_codec(element), kind.count)
    if kind.kind == c.BYTES:
        return Codec(kind.size)
    return Integer(kind.size, kind.kind in (c.SIGNED, c.CHAR))


class Map:
    """What the source says of one."""

    def __init__(self, index: int, info: c.MapInfo) -> None:
        self.index = index
        self.name = os.fsdecode(info.name)
        self.type: str = info.type.decode()
        self.entries: int = info.entries
        self.key_size: int = info.key_size
        self.value_size: int = info.value_size
        self.is_ring = self.type == "ringbuf"
        self.is_array = self.type.endswith("array")
        self.is_per_cpu = self.type.startswith("percpu")
        self.is_typed = bool(info.value)
        self.key = _codec(info.key.contents) if info.key else Codec(info.key_size)
        self.leaf = _codec(info.value.contents) if info.value else Codec(info.value_size)
        self.value = PerProcessor(self.leaf) if self.is_per_cpu else self.leaf
        if self.is_array:
            self.key = Integer(info.key_size, signed=False)


class Inbox:
    """Events and lines that the script has not yet taken."""

    def __init__(self) -> None:
        self.events: deque[tuple[int, bytes]] = deque()
        self.lines: deque[bytes] = deque()
        self.readers: dict[int, Callable[[bytes], Any]] = {}
        self._unread: list[tuple[int, bytes]] = []

    def open(self, ring: int, reader: Callable[[bytes], Any]) -> None:
        self.readers[ring] = reader
        self.events.extendleft(reversed(self._unread))
        self._unread.clear()

    def deliver(self) -> int:
        """If a callback raises, the later events wait for the next call."""
        count = 0
        while self.events:
            event = ring, data = self.events.popleft()
            if ring in self.readers:
                count += 1
                self.readers[ring](data)
            else:
                self._unread.append(event)
        return count


class World:
    """This one is at rest. Changes return 0 or an errno, and an array's zeros may be absent."""

    def __init__(self, maps: list[Map], inbox: Inbox) -> None:
        self.maps = maps
        self.inbox = inbox
        self._entries: list[dict[bytes, bytes]] = [{} for _ in maps]

    def lookup(self, map: Map, key: bytes) -> bytes | None:
        return self._entries[map.index].get(key)

    def update(self, map: Map, key: bytes, value: bytes) -> int:
        entries = self._entries[map.index]
        if key not in entries and len(entries) >= map.entries:
            if map.type != "lru_hash":
                return errno.E2BIG
            del entries[next(iter(entries))]
        entries[key] = value
        return 0

    def delete(self, map: Map, key: bytes) -> int:
        return errno.ENOENT if self._entries[map.index].pop(key, None) is None else 0

    def items(self, map: Map) -> list[tuple[bytes, bytes]]:
        return list(self._entries[map.index].items())

    def everything(self) -> Iterator[tuple[Map, bytes, bytes]]:
        for map in self.maps:
            for key, value in () if map.is_ring else self.items(map):
                if not map.is_array or any(value):
                    yield map, key, value

    def copy(self) -> World:
        rest = World(self.maps, self.inbox)
        for map, key, value in self.everything():
            rest._entries[map.index][key] = value
        return rest

    def poll(self, seconds: float | None) -> int:
        """Returns how many events went to callbacks."""
        count = self.inbox.deliver()
        if not count and seconds != 0:
            raise StateError("no event can come: call attach() or replay() first")
        return count

    def read_line(self, wait: bool) -> bytes | None:
        if self.inbox.lines:
            return self.inbox.lines.popleft()
        if wait:
            raise StateError("no line can come: call attach() or replay() first")
        return None

    def leave(self) -> World:
        """Stops the filters, and returns their maps at rest."""
        return self

    def close(self) -> None:
        """Stops the filters, and keeps nothing."""
