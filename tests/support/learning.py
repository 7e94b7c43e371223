"""Sessions with a drive, for `lbm learn`."""

import json

from lbm_vm.usb import descriptors as d
from support import lbm
from support.storage import READ, WRITE, status, wrapper
from support.usb import BULK, Capture

PIPES = [d.endpoint(0x81, d.Transfer.BULK), d.endpoint(0x02, d.Transfer.BULK)]


def learn(*arguments):
    return json.loads(lbm("learn", "--json", *arguments).stdout)


class DriveSession(Capture):
    def __init__(self, product=2, serial="S1", content=b"\0"):
        super().__init__()
        self.content = content
        configuration = d.configuration(d.interface(0, (8, 6, 0x50), *PIPES))
        self.enumerate(d.device(0x1209, product), [configuration], ["Maker", "Drive", serial])

    def command(self, block, size=0, is_in=True):
        return self.transfer(BULK, 0x02, wrapper(block, size, is_in))

    def data(self, size, is_in=True):
        return self.transfer(BULK, 0x81 if is_in else 0x02, (self.content * size)[:size])

    def status(self):
        return self.transfer(BULK, 0x81, status())

    def use(self, *sizes):
        for size in sizes:
            for block, is_in in ((READ, True), (WRITE, False)):
                self.command(block, size, is_in)
                self.data(size, is_in)
                self.status()
        return self
