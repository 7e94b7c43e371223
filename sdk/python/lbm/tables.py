# SPDX-License-Identifier: GPL-2.0
"""A filter's maps, as a script uses them."""

from __future__ import annotations

import errno
import os
from collections.abc import Callable, Iterator, MutableMapping

from ._histogram import print_log2
from ._world import Map, World
from .errors import MapError, MapFullError
from .values import Composite, Int, Integer, printable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Table(MutableMapping["Any", "Any"]):
    """A hash or an array as a dict, or a ring buffer. What it returns are copies."""

    def __init__(self, map: Map, world: Callable[[], World]) -> None:
        self._map = map
        self._world = world
        self.name = map.name
        self.max_entries = map.entries
        self.Key: Callable[..., Any] = map.key
        self.Leaf: Callable[..., Any] = map.leaf

    def __repr__(self) -> str:
        return f"<{self._map.type} {self.name}>"

    def _entries(self) -> World:
        if self._map.is_ring:
            raise MapError(f"{self.name} is a ring buffer; read it with open_ring_buffer()")
        return self._world()

    def _encode_key(self, key: Any) -> bytes:
        try:
            data = self._map.key.encode(key)
        except ValueError:
            raise KeyError(key) from None
        if self._map.is_array and self._map.key.decode(memoryview(data)) >= self.max_entries:
            raise KeyError(key)
        return data

    def _decode(self, value: bytes | None) -> Any:
        return self._map.value.decode(memoryview(value or bytes(self._map.value.size)))

    def _check(self, code: int) -> None:
        if code == errno.E2BIG:
            raise MapFullError(f"{self.name} is full: it has room for {self.max_entries} keys")
        if code:
            raise MapError(f"cannot change {self.name}: {os.strerror(code)}")

    def __getitem__(self, key: Any) -> Any:
        value = self._entries().lookup(self._map, self._encode_key(key))
        if value is None and not self._map.is_array:
            raise KeyError(key)
        return self._decode(value)

    def __setitem__(self, key: Any, value: Any) -> None:
        world, map = self._entries(), self._map
        data = self._encode_key(key) if map.is_array else map.key.encode(key)
        self._check(world.update(map, data, map.value.encode(value)))

    def _remove(self, key: bytes) -> bool:
        """An array's entry becomes zero."""
        world, map = self._entries(), self._map
        if map.is_array:
            code = world.update(map, key, bytes(map.value.size))
        else:
            code = world.delete(map, key)
        if code != errno.ENOENT:
            self._check(code)
        return not code

    def __delitem__(self, key: Any) -> None:
        if not self._remove(self._encode_key(key)):
            raise KeyError(key)

    def clear(self) -> None:
        for key, value in self._entries().items(self._map):
            if not self._map.is_array or any(value):
                self._remove(key)

    # These return lists, as bcc's do: a view would fail when a filter deletes a key meanwhile.
    def items(self) -> list[tuple[Any, Any]]:  # type: ignore[override]
        key_of = self._map.key.decode
        found = [(key_of(memoryview(k)), v) for k, v in self._entries().items(self._map)]
        if not self._map.is_array:
            return [(key, self._decode(value)) for key, value in found]
        values = dict(found)
        return [(Int(i), self._decode(values.get(i))) for i in range(self.max_entries)]

    def keys(self) -> list[Any]:  # type: ignore[override]
        return [key for key, _ in self.items()]

    def values(self) -> list[Any]:  # type: ignore[override]
        return [value for _, value in self.items()]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.keys())

    def __len__(self) -> int:
        world = self._entries()
        return self.max_entries if self._map.is_array else len(world.items(self._map))

    def sum(self, key: Any) -> int:
        """Over the processors of a per-CPU map."""
        return Int(self._total(self[key]))

    def _total(self, value: Any) -> int:
        if not isinstance(self._map.leaf, Integer):
            raise MapError(f"the values of {self.name} are not integers")
        return int(sum(value) if self._map.is_per_cpu else value)

    def print_log2_hist(
        self,
        val_type: str = "value",
        section_header: str = "Bucket ptr",
        section_print_fn: Callable[[Any], object] | None = None,
        strip_leading_zero: bool = False,
    ) -> None:
        """The keys are from bpf_log2l(), or are structs of a section and then that."""
        codec = self._map.key
        names = codec.names if isinstance(codec, Composite) else ()
        sections: dict[Any, dict[int, int]] = {}
        for key, value in self.items():
            section, slot = (getattr(key, names[0]), getattr(key, names[-1])) if names else (0, key)
            if not isinstance(slot, int):
                raise MapError(f"{self.name} is no histogram: its keys do not end in a slot")
            counts = sections.setdefault(section, {})
            counts[slot] = counts.get(slot, 0) + self._total(value)
        for section in sorted(sections, key=lambda s: s if isinstance(s, int) else repr(s)):
            if names:
                title = section_print_fn(section) if section_print_fn else section
                text = printable(title if isinstance(title, bytes) else str(title))
                print(f"\n{section_header} = {text}")
            print_log2(sections[section], val_type, strip_leading_zero)

    def _require_ring(self) -> None:
        if not self._map.is_ring:
            raise MapError(f"{self.name} is no ring buffer; declare one with BPF_RINGBUF_OUTPUT")

    def open_ring_buffer(
        self, callback: Callable[[Any, bytes, int], object], ctx: Any = None
    ) -> None:
        """ring_buffer_poll() and replay() will call `callback(ctx, data, size)` for each event."""
        self._require_ring()
        self._world().inbox.open(self._map.index, lambda data: callback(ctx, data, len(data)))

    def event(self, data: bytes) -> Any:
        """A callback's `data`, as the type that the filter sends. Zeros fill a short one."""
        self._require_ring()
        if not self._map.is_typed:
            raise MapError(
                f"the source gives the events of {self.name} no type, or several; send one "
                "type with map_ringbuf_output() or lbm_output(), or unpack the bytes yourself"
            )
        size = self._map.leaf.size
        return self._map.leaf.decode(memoryview(data[:size].ljust(size, b"\0")))
