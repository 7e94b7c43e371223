# SPDX-License-Identifier: GPL-2.0
"""C's values as Python's, by the types that a filter's source gave them."""

from __future__ import annotations

import operator
import sys
from collections.abc import Mapping, Sequence

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, ClassVar


def printable(text: str | bytes) -> str:
    """A device's text, safe for a terminal: what is not printable is escaped."""
    if isinstance(text, bytes):
        text = text.decode(errors="backslashreplace")
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


class Int(int):
    """An int that also has bcc's `.value`."""

    __slots__ = ()

    @property
    def value(self) -> int:
        return int(self)


class Bytes(bytes):
    """Bytes that also have bcc's `.value`."""

    __slots__ = ()

    @property
    def value(self) -> bytes:
        return bytes(self)


class Codec:
    """A C type. This one is so many bytes; if `is_text`, they end at the first NUL."""

    def __init__(self, size: int, is_text: bool = False) -> None:
        self.size = size
        self._is_text = is_text

    def decode(self, data: memoryview) -> Any:
        return Bytes(data.tobytes().partition(b"\0")[0] if self._is_text else data)

    def encode(self, value: Any) -> bytes:
        if isinstance(value, int):
            raise TypeError(f"expected up to {self.size} bytes, not an int")
        data = value.encode() if isinstance(value, str) else bytes(value)
        if len(data) > self.size:
            raise ValueError(f"{len(data)} bytes do not fit in {self.size}")
        return data.ljust(self.size, b"\0")

    def __call__(self, *arguments: Any, **members: Any) -> Any:
        """Makes a value, as bcc's `Key` and `Leaf` do."""
        data = self.encode(*arguments, **members) if arguments or members else bytes(self.size)
        return self.decode(memoryview(data))


class Integer(Codec):
    def __init__(self, size: int, signed: bool, bits: int = 0) -> None:
        super().__init__(size)
        self.signed = signed
        self.count = 1 << (bits or 8 * size)
        self.lowest = -self.count // 2 if signed else 0

    def decode(self, data: memoryview) -> Any:
        return Int.from_bytes(data, sys.byteorder, signed=self.signed)

    def checked(self, value: Any) -> int:
        number = operator.index(getattr(value, "value", value))
        if not 0 <= number - self.lowest < self.count:
            raise ValueError(
                f"{number} is not from {self.lowest} to {self.lowest + self.count - 1}"
            )
        return number

    def encode(self, value: Any) -> bytes:
        return self.checked(value).to_bytes(self.size, sys.byteorder, signed=self.signed)


class Array(Codec):
    def __init__(self, element: Codec, count: int) -> None:
        super().__init__(element.size * count)
        self._element = element

    def decode(self, data: memoryview) -> Any:
        step = self._element.size
        starts = range(0, self.size, step or 1)
        return tuple(self._element.decode(data[at : at + step]) for at in starts)

    def encode(self, value: Any) -> bytes:
        return super().encode(b"".join(map(self._element.encode, value)))


class Member:
    def __init__(self, codec: Codec, offset: int) -> None:
        self._codec = codec
        self._place = slice(offset, offset + codec.size)

    def __get__(self, struct: Struct | None, owner: type | None = None) -> Any:
        return self if struct is None else self._codec.decode(struct._data[self._place])

    def __set__(self, struct: Struct, value: Any) -> None:
        struct._data[self._place] = self._codec.encode(value)


class BitField(Member):
    """As a little-endian machine lays it out."""

    def __init__(self, bit_offset: int, bits: int, signed: bool) -> None:
        self._shift = bit_offset % 8
        super().__init__(Integer((self._shift + bits + 7) // 8, False), bit_offset // 8)
        self._range = Integer(0, signed, bits)

    def __get__(self, struct: Struct | None, owner: type | None = None) -> Any:
        if struct is None:
            return self
        bits, lowest = super().__get__(struct) >> self._shift, self._range.lowest
        return Int((bits - lowest) % self._range.count + lowest)

    def __set__(self, struct: Struct, value: Any) -> None:
        mask = self._range.count - 1 << self._shift
        bits = self._range.checked(value) << self._shift
        super().__set__(struct, super().__get__(struct) & ~mask | bits & mask)


class Struct:
    """A copy of a C struct or union, with its members as attributes."""

    __slots__ = ("_data",)
    _members: ClassVar[tuple[str, ...]] = ()

    def __init__(self, data: memoryview) -> None:
        self._data = memoryview(bytearray(data)) if data.readonly else data

    def __bytes__(self) -> bytes:
        return self._data.tobytes()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Struct) and self._data == other._data

    def __hash__(self) -> int:
        return hash(bytes(self))

    def __repr__(self) -> str:
        members = ", ".join(f"{name}={getattr(self, name)!r}" for name in self._members)
        return f"{type(self).__name__}({members})"


class Composite(Codec):
    def __init__(self, name: str, size: int, members: Mapping[str, Member]) -> None:
        super().__init__(size)
        self.names = tuple(members)
        namespace = {**members, "__slots__": (), "_members": self.names}
        self._class = type(name or "struct", (Struct,), namespace)

    def decode(self, data: memoryview) -> Any:
        return self._class(data)

    def encode(self, value: Any) -> bytes:
        """From a struct, or a tuple or dict of its members."""
        if isinstance(value, tuple | list):
            return bytes(self(*value))
        if isinstance(value, Mapping):
            return bytes(self(**value))
        if isinstance(value, int | str) or len(data := bytes(value)) != self.size:
            raise TypeError(f"expected a struct, or a tuple or dict of {', '.join(self.names)}")
        return data

    def __call__(self, /, *arguments: Any, **members: Any) -> Any:
        if len(arguments) > len(self.names) or members.keys() - self.names:
            raise TypeError(f"the members are {', '.join(self.names)}")
        struct = self._class(memoryview(bytearray(self.size)))
        for name, value in (*zip(self.names, arguments, strict=False), *members.items()):
            setattr(struct, name, value)
        return struct


class PerProcessor(Codec):
    """A value for each of however many processors there are."""

    def __init__(self, element: Codec) -> None:
        super().__init__((element.size + 7) // 8 * 8)
        self._element = element

    def decode(self, data: memoryview) -> Any:
        size = self._element.size
        return tuple(
            self._element.decode(data[at : at + size]) for at in range(0, len(data), self.size)
        )

    def encode(self, value: Any) -> bytes:
        if not isinstance(value, Sequence) or isinstance(value, str | bytes) or not value:
            raise TypeError("a per-CPU map takes a list, with a value for each processor")
        return b"".join(self._element.encode(each).ljust(self.size, b"\0") for each in value)
