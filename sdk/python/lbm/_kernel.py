# SPDX-License-Identifier: GPL-2.0
"""Filters in the running kernel, for as long as this process holds them."""

from __future__ import annotations

import atexit
import contextlib
import ctypes
import errno
import os
from collections.abc import Iterator
from ctypes import byref, create_string_buffer

from ._compiled import Object
from ._library import Preparer, RingReader, check, last_error, lib
from ._world import Map, World
from .errors import Error, LoadError, MapError, ModuleError, PrivilegeError, VerifierError

TRACE_PIPE = "/sys/kernel/tracing/trace_pipe"
TRACE_MARK = b": lbm_printk: "
BATCH_ENTRIES = 1024
BATCH_EVENTS = 4096  # so that a flood cannot keep a poll from returning

# Here they outlive the last reference to their LBM, as a firewall should.
_attached: list[Kernel] = []


def _failure(code: int) -> LoadError:
    if code in (errno.ENODEV, errno.EPROTO):
        return ModuleError(last_error())
    if code != errno.EACCES:
        return LoadError(last_error())
    error = VerifierError(last_error())
    error.log = lib.lbm_error_log().decode(errors="backslashreplace")
    return error


def _wait(fds: list[int], seconds: float | None) -> None:
    import select

    poller = select.poll()
    for fd in fds:
        poller.register(fd, select.POLLIN)
    poller.poll(None if seconds is None else seconds * 1000)


@contextlib.contextmanager
def _signals_held() -> Iterator[None]:
    """In a callback, ctypes would swallow what a signal's handler raises, such as Ctrl-C's."""
    import signal

    blocked = signal.pthread_sigmask(signal.SIG_BLOCK, ())
    try:
        signal.pthread_sigmask(
            signal.SIG_BLOCK, (signal.SIGINT, signal.SIGTERM, signal.SIGALRM, signal.SIGHUP)
        )
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, blocked)


class Kernel(World):
    def __init__(self, before: World, loaded: Object, enforce: bool, pin: str | None) -> None:
        super().__init__(before.maps, before.inbox)
        self._object = loaded
        self._handle = ctypes.c_void_p()
        self._pin: bytes | None = None
        self._fds: list[int] = []
        self._rings: dict[int, int] = {}
        self._reader = RingReader(self._take_event)
        self._trace_pipe: int | None = None
        self._partial_line = b""
        self._processors: int = lib.libbpf_num_possible_cpus()
        _attached.append(self)
        try:
            self._load(before, enforce, pin)
        except BaseException:
            self.close()
            raise

    def _load(self, before: World, enforce: bool, pin: str | None) -> None:
        if code := lib.lbm_kernel_open(byref(self._handle)):
            raise PrivilegeError(last_error()) if code == -errno.EPERM else _failure(-code)
        handle = self._object.handle
        lib.lbm_object_set_audit(handle, not enforce)
        lib.lbm_object_set_transient(handle, True)
        failures: list[BaseException] = []

        def prepare(_: object) -> int:
            try:
                self._prepare(before, pin)
            except BaseException as failure:
                failures.append(failure)
                return -errno.ECANCELED
            return 0

        preparer = Preparer(prepare)
        with contextlib.ExitStack() as stack:
            if pin is not None or any(before.everything()):
                lib.lbm_object_set_preparer(handle, preparer, None)
                stack.enter_context(_signals_held())
            if code := lib.lbm_kernel_change(self._handle, byref(handle), 1, None, 0):
                raise failures[0] if failures else _failure(-code)
        self._find_maps()

    def _find_maps(self) -> None:
        names = (os.fsencode(map.name) for map in self.maps)
        self._fds = [check(lib.lbm_object_map_fd(self._object.handle, n), LoadError) for n in names]

    def _prepare(self, before: World, pin: str | None) -> None:
        """The maps exist, and the filters have yet to see a packet."""
        self._find_maps()
        for map, key, value in before.everything():
            if code := self.update(map, key, value):
                raise MapError(f"cannot fill the map {map.name}: {os.strerror(code)}")
        if pin is not None:
            folder = os.fsencode(os.path.abspath(pin))
            check(lib.lbm_object_pin(self._object.handle, folder), LoadError)
            self._pin = folder

    def _value_size(self, map: Map) -> int:
        return map.value.size * self._processors if map.is_per_cpu else map.value_size

    def lookup(self, map: Map, key: bytes) -> bytes | None:
        value = create_string_buffer(self._value_size(map))
        code = -lib.bpf_map_lookup_elem(self._fds[map.index], key, value)
        if code not in (0, errno.ENOENT):
            raise MapError(f"cannot read the map {map.name}: {os.strerror(code)}")
        return None if code else value.raw

    def update(self, map: Map, key: bytes, value: bytes) -> int:
        size = self._value_size(map)
        if len(value) > size:
            raise MapError(f"{map.name} has values for only {self._processors} processors")
        return -int(lib.bpf_map_update_elem(self._fds[map.index], key, value.ljust(size, b"\0"), 0))

    def delete(self, map: Map, key: bytes) -> int:
        return -int(lib.bpf_map_delete_elem(self._fds[map.index], key))

    def items(self, map: Map) -> list[tuple[bytes, bytes]]:
        """In batches, which unlike a walk by key do not start again when a filter deletes."""
        room, key_size, size = min(map.entries, BATCH_ENTRIES), map.key_size, self._value_size(map)
        keys, values = create_string_buffer(room * key_size), create_string_buffer(room * size)
        place, start, code = create_string_buffer(max(key_size, 8)), None, 0
        items: list[tuple[bytes, bytes]] = []
        while code != errno.ENOENT:
            count = ctypes.c_uint32(room)
            fd = self._fds[map.index]
            code = -lib.bpf_map_lookup_batch(fd, start, place, keys, values, byref(count), None)
            if code not in (0, errno.ENOENT):
                raise MapError(f"cannot read the map {map.name}: {os.strerror(code)}")
            start = place
            items += zip(
                _pieces(keys.raw, key_size, count.value),
                _pieces(values.raw, size, count.value),
                strict=True,
            )
        return items

    def _take_event(self, ring: int | None, data: int, size: int) -> int:
        self.inbox.events.append((ring or 0, ctypes.string_at(data, size)))
        return -1 if len(self.inbox.events) % BATCH_EVENTS == 0 else 0

    def _consume(self, index: int) -> bool:
        """Returns whether there may be more."""
        if index not in self._rings:
            if not (ring := lib.ring_buffer__new(self._fds[index], self._reader, index, None)):
                reason = os.strerror(ctypes.get_errno())
                raise MapError(f"cannot open the ring buffer {self.maps[index].name}: {reason}")
            self._rings[index] = ring
        with _signals_held():
            return bool(lib.ring_buffer__consume(self._rings[index]) < 0)

    def poll(self, seconds: float | None) -> int:
        if not self.inbox.events:
            _wait([self._fds[index] for index in self.inbox.readers], seconds)
        for index in self.inbox.readers:
            self._consume(index)
        return self.inbox.deliver()

    def _read_trace_pipe(self) -> bytes:
        try:
            if self._trace_pipe is None:
                self._trace_pipe = os.open(TRACE_PIPE, os.O_RDONLY | os.O_NONBLOCK)
            return os.read(self._trace_pipe, 1 << 16)
        except BlockingIOError:
            return b""
        except OSError as error:
            fix = {
                errno.ENOENT: "; run `mount -t tracefs tracefs /sys/kernel/tracing`",
                errno.EBUSY: "; it takes one reader at a time",
            }.get(error.errno or 0, "")
            raise Error(f"cannot read {TRACE_PIPE}: {error.strerror}{fix}") from None

    def read_line(self, wait: bool) -> bytes | None:
        while not self.inbox.lines:
            if data := self._read_trace_pipe():
                *lines, self._partial_line = (self._partial_line + data).split(b"\n")
                parts = (line.partition(TRACE_MARK) for line in lines)
                self.inbox.lines += (text for _, mark, text in parts if mark)
            elif wait and self._trace_pipe is not None:
                _wait([self._trace_pipe], None)
            else:
                return None
        return self.inbox.lines.popleft()

    def counters(self, source: str) -> dict[str, dict[str, int]]:
        snapshot, counters, index = ctypes.c_void_p(), {}, 0
        check(lib.lbm_kernel_snapshot(self._handle, byref(snapshot)), Error)
        while found := lib.lbm_snapshot_filter(snapshot, index):
            status, index = found.contents, index + 1
            if status.source == os.fsencode(source):
                names = ("packets", "dropped", "faults")
                counters[status.name.decode()] = {name: getattr(status, name) for name in names}
        lib.lbm_snapshot_free(snapshot)
        return counters

    def _unload(self) -> None:
        lib.lbm_kernel_close(self._handle)
        self._handle = ctypes.c_void_p()

    def leave(self) -> World:
        self._unload()
        for map in self.maps:
            while map.is_ring and self._consume(map.index):
                pass
        rest = self.copy()
        self.close()
        return rest

    def close(self) -> None:
        self._unload()
        if self._pin is not None:
            lib.lbm_object_unpin(self._object.handle, self._pin)
        while self._rings:
            lib.ring_buffer__free(self._rings.popitem()[1])
        if self._trace_pipe is not None:
            os.close(self._trace_pipe)
        self._pin = self._trace_pipe = None
        self._object.close()
        self._fds = [-1] * len(self.maps)
        if self in _attached:
            _attached.remove(self)


def _pieces(data: bytes, size: int, count: int) -> Iterator[bytes]:
    return (data[at : at + size] for at in range(0, size * count, size))


@atexit.register
def _close_all() -> None:
    while _attached:
        _attached[-1].close()


def _disown_all() -> None:
    """A forked child can use the maps, but must not keep the filters from ending with us."""
    for kernel in _attached:
        kernel._pin = None
        kernel._unload()


os.register_at_fork(after_in_child=_disown_all)
