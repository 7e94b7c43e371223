"""`lbm monitor` in a guest, and what Wireshark makes of its captures."""

import base64
import itertools
import json

from lbm_vm.channel import Type
from lbm_vm.usb import descriptors as d
from lbm_vm.usb import keyboard
from lbm_vm.usb.device import Device
from support import run

SECURITYFS = "/sys/kernel/security/lbm"
HOSTILE_NAME = 'a"\n\x1b[2J\\033<b>ä'


class Keyboard(Device):
    REPORTS = 0x81

    def __init__(self, serial, product=4, name="Keys"):
        configuration = d.configuration(keyboard.keyboard_interface(0, self.REPORTS))
        super().__init__(d.device(0x1209, product), [configuration], ["Maker", name, serial])
        self.descriptors[d.Kind.REPORT, 0] = keyboard.REPORT_DESCRIPTOR

    def type(self, text):
        self.send(self.REPORTS, *keyboard.keystrokes(text))


class Monitor:
    """Runs from its making until stop(), and writes a capture."""

    numbers = itertools.count()

    def __init__(self, bench, *options):
        self._bench = bench
        self._name = f"monitor{next(self.numbers)}"
        self.path = f"/run/{self._name}.pcapng"
        script = f'echo $$ >&2; exec lbm monitor -w {self.path} "$@"'
        self._process = bench.guest.start(["sh", "-c", script, "sh", *options])
        said = b""
        for kind, data in self._process.output(60):
            said += data if kind == Type.ERRORS else b""
            if b"monitoring" in said:
                break
        assert b"monitoring" in said, said
        self._pid = int(said.split()[0])

    def signal(self, name):
        self._bench.run(f"kill -{name} {self._pid}")

    def stop(self):
        self.signal("INT")
        self.text = self._bench.guest.finish(self._process).stdout
        return self.text

    def events(self):
        return [json.loads(line) for line in self.stop().splitlines()]

    def capture(self, folder):
        path = folder / f"{self._name}.pcapng"
        path.write_bytes(base64.b64decode(self._bench.output(["base64", self.path])))
        return path

    def close(self):
        self._process.kill()
        for _ in self._process.output(60):
            pass


def dissected(capture, *fields):
    """A row for each frame."""
    options = [word for field in fields for word in ("-e", field)]
    lines = run("tshark", "-n", "-r", capture, "-T", "fields", *options).stdout.splitlines()
    return [line.split("\t") for line in lines]


def picked(events, *keys):
    return [tuple(event.get(key) for key in keys) for event in events]
