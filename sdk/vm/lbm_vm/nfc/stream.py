# SPDX-License-Identifier: GPL-2.0
"""The controller's side of the guest's driver, sdk/vm/kernel/stream_nci.c."""

import contextlib
import struct
import threading

from .. import VmError
from ..channel import GuestGoneError, Type
from ..guest import Guest
from .controller import Controller

SIZE = struct.Struct("<H")
NODE = "/dev/stream_nci"
# Its first line of output has the controller's index.
BRIDGE = f"exec 3<>{NODE} && grep index: /proc/self/fdinfo/3 && {{ cat <&3 & exec cat >&3; }}"


class Connection:
    """Plugs `controller` into the guest, where it is nfc`index`."""

    def __init__(self, guest: Guest, controller: Controller) -> None:
        self.controller = controller
        if guest.run(["test", "-e", NODE], check=False).returncode:
            guest.run(["modprobe", "nci"])
            guest.run(["insmod", guest.tree.kernel.with_name("stream_nci.ko")])
        self._process = guest.start(BRIDGE)
        self._output = self._process.output()
        kind, greeting = next(self._output, (Type.ERRORS, b""))
        if kind != Type.OUTPUT:
            raise VmError(f"the guest cannot add an NCI controller: {greeting.decode().strip()}")
        self.index = int(greeting.split()[1])
        self._reader = threading.Thread(target=self._read_packets, daemon=True)
        self._reader.start()
        threading.Thread(target=self._write_packets, daemon=True).start()

    def close(self) -> None:
        self.controller.outgoing.put(None)
        self._process.kill()
        self._reader.join()

    def _read_packets(self) -> None:
        buffer = bytearray()
        with contextlib.suppress(GuestGoneError):
            for kind, data in self._output:
                buffer += data if kind == Type.OUTPUT else b""
                while len(buffer) >= (end := SIZE.size + int.from_bytes(buffer[:2], "little")):
                    self.controller.receive(bytes(buffer[SIZE.size : end]))
                    del buffer[:end]

    def _write_packets(self) -> None:
        while (packet := self.controller.outgoing.get()) is not None:
            self._process.write(SIZE.pack(len(packet)) + packet)
