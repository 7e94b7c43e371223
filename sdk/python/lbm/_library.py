# SPDX-License-Identifier: GPL-2.0
"""liblbm, and the libbpf that it brings, as <lbm.h> declares them."""

from __future__ import annotations

import ctypes
import os
from ctypes import POINTER, c_bool, c_char_p, c_int, c_size_t, c_uint32, c_uint64, c_void_p

from .errors import Error
from .values import printable

_PACKAGE = os.path.dirname(os.path.realpath(__file__))
# A wheel has its own LBM. Otherwise this is lib/lbm/python/lbm, in a built or installed one.
ROOT = os.path.join(_PACKAGE, "native")
if not os.path.isdir(ROOT):
    ROOT = os.path.normpath(os.path.join(_PACKAGE, "../../../.."))

TEXT = "<text>"

BYTES, UNSIGNED, SIGNED, BOOL, CHAR, ARRAY, STRUCT, UNION = range(8)


class Type(ctypes.Structure):
    pass


class Member(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("type", POINTER(Type)),
        ("bit_offset", c_uint32),
        ("bits", c_uint32),
    )


Type._fields_ = (
    ("name", c_char_p),
    ("kind", c_int),
    ("size", c_uint32),
    ("count", c_uint32),
    ("element", POINTER(Type)),
    ("members", POINTER(Member)),
)


class MapInfo(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("type", c_char_p),
        ("key_size", c_uint32),
        ("value_size", c_uint32),
        ("entries", c_uint32),
        ("key", POINTER(Type)),
        ("value", POINTER(Type)),
    )


class FilterStatus(ctypes.Structure):
    """Its first members."""

    _fields_ = (
        ("name", c_char_p),
        ("subsystem", c_char_p),
        ("source", c_char_p),
        ("settings", c_char_p),
        ("wants", c_char_p),
        ("last_reason", c_char_p),
        ("packets", c_uint64),
        ("dropped", c_uint64),
        ("faults", c_uint64),
    )


Preparer = ctypes.CFUNCTYPE(c_int, c_void_p)
RingReader = ctypes.CFUNCTYPE(c_int, c_void_p, c_void_p, c_size_t)

# The result, then the arguments.
_FUNCTIONS = {
    "lbm_error": (c_char_p,),
    "lbm_error_log": (c_char_p,),
    "lbm_object_open": (c_int, c_int, c_char_p, c_bool, c_void_p),
    "lbm_object_close": (None, c_void_p),
    "lbm_object_param": (c_char_p, c_void_p, c_size_t),
    "lbm_object_set": (c_int, c_void_p, c_char_p, c_char_p),
    "lbm_object_set_audit": (None, c_void_p, c_bool),
    "lbm_object_set_transient": (None, c_void_p, c_bool),
    "lbm_object_set_preparer": (None, c_void_p, Preparer, c_void_p),
    "lbm_object_map": (POINTER(MapInfo), c_void_p, c_size_t),
    "lbm_object_map_fd": (c_int, c_void_p, c_char_p),
    "lbm_object_pin": (c_int, c_void_p, c_char_p),
    "lbm_object_unpin": (None, c_void_p, c_char_p),
    "lbm_kernel_open": (c_int, c_void_p),
    "lbm_kernel_close": (None, c_void_p),
    "lbm_kernel_change": (c_int, c_void_p, c_void_p, c_size_t, c_void_p, c_size_t),
    "lbm_kernel_snapshot": (c_int, c_void_p, c_void_p),
    "lbm_snapshot_filter": (POINTER(FilterStatus), c_void_p, c_size_t),
    "lbm_snapshot_free": (None, c_void_p),
    "bpf_map_lookup_elem": (c_int, c_int, c_void_p, c_void_p),
    "bpf_map_update_elem": (c_int, c_int, c_void_p, c_void_p, c_uint64),
    "bpf_map_delete_elem": (c_int, c_int, c_void_p),
    "bpf_map_lookup_batch": (c_int, c_int, *[c_void_p] * 6),
    "libbpf_num_possible_cpus": (c_int,),
    "ring_buffer__new": (c_void_p, c_int, RingReader, c_void_p, c_void_p),
    "ring_buffer__consume": (c_int, c_void_p),
    "ring_buffer__free": (None, c_void_p),
}

try:
    lib = ctypes.CDLL(os.path.join(ROOT, "lib/liblbm.so.0"), use_errno=True)
except OSError as error:
    raise ImportError(
        f"cannot load liblbm: {error}. Install the package with pip, or put a built "
        "tree's lib/lbm/python on PYTHONPATH. If bcc is imported too, import lbm first."
    ) from None

for _name, (_result, *_arguments) in _FUNCTIONS.items():
    _function = getattr(lib, _name)
    _function.restype, _function.argtypes = _result, _arguments


def name_text(message: str) -> str:
    """The compiler gets `text=` as its standard input."""
    return message.replace("/dev/stdin", TEXT)


def last_error() -> str:
    return name_text(printable(lib.lbm_error()))


def check(result: int, kind: type[Error]) -> int:
    if result < 0:
        raise kind(last_error())
    return result
