"""Rules in a real kernel, and the paper's case studies."""

import struct

import pytest

from lbm_vm.usb import keyboard
from lbm_vm.usb.badusb import CONTENTS, KEYS, BadUsb
from support import lbm, paper_rules, parse_replay
from support.bench import eventually
from support.bt_controller import SIGNALLING, signal
from support.random_rules import random_case


@pytest.fixture
def rules(scratch):
    """Compiles rules on the host. The filter is named my_rules."""

    def build(text):
        (scratch / "my.rules").write_text(text)
        output = scratch / f"{len(list(scratch.iterdir()))}.o"
        lbm("build", scratch / "my.rules", "-o", output)
        return output

    return build


def drops(bench):
    return {each["reason"]: each["dropped"] for each in bench.filters()["my_rules"]["reasons"]}


@pytest.mark.parametrize("seed", range(2))
def test_the_kernel_agrees_with_an_evaluator(bench, scratch, seed):
    capture, path, expected = random_case(seed, scratch)
    lbm("build", path, "-o", scratch / "random.o")
    replay = ["lbm", "replay", "--json", "--kernel", capture, scratch / "random.o"]
    found, _ = parse_replay(bench.run(replay).stdout)
    assert {frame: drop["reason"] for frame, drop in found.items()} == expected


def test_drops_are_counted_by_rule(bench, rules):
    gadget = bench.plug_gadget()
    bench.load(
        rules("""allow usb.pipe != USB_PIPE_BULK || usb.data[0] == 0x21
            drop tx secret: usb.data contains "secret" && usb.product contains "dget"
            drop tx usb.data == "x" """)
    )
    for data in (b"x", b"!secret", bytes(381) + b"secret", b"x", b"secre"):
        bench.transfer(gadget.node, "bulk", 2, data)
    assert gadget.got(2) == [b"!secret", b"secre"]
    assert drops(bench) == {"secret": 1, "my.rules:3": 2}
    assert bench.filters()["my_rules"]["wants"] == "tx bulk"


def test_late_bytes_of_long_and_short_packets(bench, rules):
    gadget = bench.plug_gadget()
    bench.load(rules("drop tx usb.data[9] == 1 || usb.data[63] == 1"))
    bad, good = [bytes(63) + b"\1", bytes(9) + b"\1"], [bytes(63), bytes(64) + b"\1"]
    for data in (bad[0], good[0], bad[1], good[1]):
        bench.transfer(gadget.node, "bulk", 2, data)
    assert gadget.got(2) == good


def test_dozens_of_searches_in_text_load(bench, rules):
    gadget = bench.plug_gadget("G29")
    bench.load(rules("".join(f'drop tx r{n}: usb.serial contains "G{n}"\n' for n in range(10, 50))))
    bench.transfer(gadget.node, "bulk", 2, b"x")
    assert (gadget.got(2), set(drops(bench))) == ([], {"r29"})


def test_one_serial_among_ten_thousand_works_behind_a_hub(bench, rules, scratch):
    text = "".join(f'drop r{n}: usb.serial == "S{n}"\n' for n in range(9999))
    bench.load(rules(text + 'allow usb.serial == "DISK"\ndefault drop'))
    (scratch / "disk").write_bytes(b"hello\n".ljust(1 << 20))
    bench.add("usb-hub", "uhci.0", port="1")
    bench.add("usb-kbd", "uhci.0", port="1.2", serial="S9000")
    bench.add("usb-mouse", "uhci.0", port="1.3", serial="other")
    name = bench.guest.add_disk(scratch / "disk", bus="uhci.0", port="1.1", serial="DISK")
    assert bench.output(f"head -n1 {bench.disk()}") == "hello"
    eventually(lambda: set(drops(bench)) == {"r9000", "default"})
    assert "QEMU USB" not in bench.output("cat /proc/bus/input/devices")
    bench.guest.remove(name)


def test_case_study_badusb(bench, rules):
    device = bench.plug(BadUsb(text=""))
    keys, disk = bench.keys("Flash drive"), bench.disk()
    bench.load(rules(f"drop rx {paper_rules.BADUSB}"))
    device.send(KEYS, *keyboard.keystrokes("evil"))
    eventually(lambda: drops(bench) == {"my.rules:1": 8})
    assert bench.output(f"dd if={disk} iflag=direct count=1").startswith(CONTENTS.decode())
    bench.unload()
    device.send(KEYS, *keyboard.keystrokes("ok"))
    assert eventually(lambda: len(keys.typed) > 1 and keys.typed) == "ok"


def test_case_studies_of_the_usb_stack_and_a_charging_port(bench, rules):
    gadget = bench.plug_gadget()
    bench.load(rules(f"drop rx {paper_rules.USB_STACK}"))
    statuses = [bench.control(gadget.node, 0x80, 6, 0x100, data=bytes(n)).status for n in (18, 8)]
    assert statuses == [0, -32]

    bus, port = bench.find("G1").rpartition("/")[2].split("-")
    bench.load(rules(f"((usb.busnum == {bus}) && (usb.portnum == {port}))"))
    unclaimed = bench.start_transfer(gadget.node, "bulk", 2, b"off")
    assert bench.guest.finish(unclaimed, check=False).returncode
    bench.unload()
    bench.transfer(gadget.node, "bulk", 2, b"on")
    assert gadget.got(2) == [b"on"]


def test_case_studies_of_bluetooth(bench, rules, controller):
    controller.power_on().connect()
    _, cid = controller.open_channel()
    response = signal(0x05, struct.pack("<HHH", cid, 0, 4) + b"\1\2\xa0\2" * 20)
    le_request = signal(0x14, struct.pack("<HHHHH", 0x99, 0x50, 100, 100, 1))
    classic = controller.handle
    controller.connect_le()
    le = controller.handle

    def gets_through():
        controller.handle = le
        on_le = bool(controller.answers(5, le_request))
        controller.handle = classic
        return [
            controller.raw.status_of(0x0C3A, b"\1\x33\x8b\x9e") == 0,
            on_le,
            bool(controller.answers(SIGNALLING, signal(8, b"first") + response)),
            bool(controller.answers(SIGNALLING, signal(8, b"ping"))),
        ]

    studies = (paper_rules.HCI_STACK, paper_rules.INVISIBLE, paper_rules.NO_LE)
    bench.load(rules("\n".join(f"drop {each}" for each in (*studies, paper_rules.BLUEBORNE))))
    assert gets_through() == [False, False, False, True]
    bench.unload()
    assert gets_through() == [True] * 4
