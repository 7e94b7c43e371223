# SPDX-License-Identifier: GPL-2.0
"""A compiled file of filters, from `lbm build` and through liblbm."""

from __future__ import annotations

import ctypes
import errno
import os
import sys
from collections.abc import Iterable, Mapping

from ._child import Child, Scratch
from ._library import check, last_error, lib, name_text
from ._world import Map
from .errors import CompileError, ObjectError, ParameterError

ELF_MAGIC = b"\x7fELF"
MAX_OBJECT_SIZE = 64 << 20  # liblbm refuses more


def compiler_options(cflags: Iterable[str]) -> list[str]:
    """Any other could give the kernel's build and replay's different meanings."""
    words = iter(cflags.split() if isinstance(cflags, str) else cflags)
    options = []
    for word in words:
        flag = "-Wno-everything" if word == "-w" else word
        if flag in ("-D", "-I"):
            flag += next(words, "")
        if flag[:2] not in ("-D", "-I", "-W") or not flag[2:]:
            raise CompileError(f"cflags takes -DNAME, -IFOLDER, -WWARNING and -w, not {word!r}")
        options.append(flag)
    return options


def build(arguments: list[str], text: bytes = b"", path: str = "/dev/stdout") -> bytes:
    reader, writer = os.pipe()
    with open(reader, "rb") as output, Scratch(text) as source:
        try:
            command = ["build", "--bcc", "-o", path, *arguments]
            child = Child("bin/lbm", command, {0: source.fd, 1: writer})
        finally:
            os.close(writer)
        try:
            elf = output.read()
            failed, messages = child.wait(), name_text(child.messages())
        finally:
            child.close()
    if failed:
        raise CompileError(messages or f"`lbm build` ended with status {failed}")
    if messages:
        print(messages, file=sys.stderr)
    return elf


def save(elf: bytes, path: str) -> None:
    try:
        build(["/dev/stdin"], elf, path)
    except CompileError as error:
        raise ObjectError(*error.args) from None


def build_file(path: str, options: list[str]) -> bytes:
    """An ELF is taken as it is, with no other process."""
    if "." in path and os.path.isfile(path) and os.access(path, os.R_OK):
        with open(path, "rb") as file:
            if file.read(len(ELF_MAGIC)) == ELF_MAGIC:
                return ELF_MAGIC + file.read(MAX_OBJECT_SIZE)
    try:
        return build([*options, "--", "./-" if path == "-" else path])
    except CompileError as error:
        if os.path.isfile(path) and path.lower().endswith((".c", ".rules")):
            raise
        raise ObjectError(*error.args) from None


def setting(value: object) -> str:
    """As `--set` takes it."""
    if isinstance(value, bytes):
        return os.fsdecode(value)
    if isinstance(value, int):
        return str(int(value))
    if isinstance(value, list | tuple):
        return ",".join(map(setting, value))
    return str(value)


class Object:
    """A struct lbm_object, which can be loaded once."""

    def __init__(self, elf: bytes, source: str, settings: Mapping[str, str]) -> None:
        self.handle = ctypes.c_void_p()
        with Scratch(elf) as file:
            opened = lib.lbm_object_open(
                file.fd, os.fsencode(source), False, ctypes.byref(self.handle)
            )
        check(opened, ObjectError)
        try:
            for name, value in settings.items():
                self._set(name, value)
        except BaseException:
            self.close()
            raise

    def _set(self, name: str, value: str) -> None:
        if "\0" in name + value:
            raise ParameterError(f"the parameter {name!r} cannot hold a NUL")
        result = lib.lbm_object_set(self.handle, os.fsencode(name), os.fsencode(value))
        if result == -errno.ENOENT:
            raise ParameterError(f"{last_error()}; it has: {', '.join(self._params()) or 'none'}")
        check(result, ParameterError)

    def _params(self) -> list[str]:
        names: list[str] = []
        while name := lib.lbm_object_param(self.handle, len(names)):
            names.append(os.fsdecode(name))
        return names

    def maps(self) -> list[Map]:
        maps: list[Map] = []
        while info := lib.lbm_object_map(self.handle, len(maps)):
            maps.append(Map(len(maps), info.contents))
        return maps

    def close(self) -> None:
        lib.lbm_object_close(self.handle)
        self.handle = ctypes.c_void_p()
