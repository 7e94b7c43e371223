"""What rules mean, by the frames that they drop in replay."""

import pytest

from lbm_vm.usb import descriptors as d
from support import lbm, paper_rules, reasons, refusal, run, shared
from support.random_rules import random_case
from support.usb import BULK, Capture


@pytest.mark.parametrize("seed", range(4))
def test_compiled_rules_agree_with_an_evaluator(scratch, seed):
    capture, rules, expected = random_case(seed, scratch)
    assert 100 < len(expected) < 650
    assert reasons(capture, rules) == expected


USB_FILTERS = [
    ("usb.pipe == USB_PIPE_INTERRUPT", "usb.transfer_type == 1"),
    ("usb.direction == TX && usb.bRequest == 6", "usb.setup_flag == 0 && frame[41] == 06"),
    ("usb.direction == RX && 8 < usb.actual_length", "usb.urb_type == 'C' && usb.urb_len > 8"),
    ("usb.direction == RX && usb.status < -1", "usb.urb_type == 'C' && usb.urb_status < -1"),
    ("usb.data[0:2] in {12:01, 09:02}", "frame[64:2] == 12:01 || frame[64:2] == 09:02"),
    ("usb.data contains 00:09:04", "frame[64:] contains 00:09:04"),
]
BT_FILTERS = [
    ("bt.hci.command.ogf == 3", "bthci_cmd.opcode.ogf == 3"),
    ("bt.hci.event.evt != 0x0e", "bthci_evt.code != 0x0e"),
    ("bt.hci.event.subevent in {1..3, 0x0d}", "bthci_evt.le_meta_subevent in {1..3, 0x0d}"),
    ("bt.hci.acl.dlen > 20", "bthci_acl.length > 20"),
    ("bt.l2cap.att.opcode & 1", "btl2cap.cid == 4 && btatt.opcode#1 & 1"),
    ("bt.l2cap.sig.cmd.code == 4", "btl2cap.cmd_code == 4"),
]


def selected_alike(path, filters, scope):
    total = 0
    for rule, display in filters:
        fields = ["-Y", f"({display}) && ({scope})", "-T", "fields", "-e", "frame.number"]
        theirs = run("tshark", "-r", path, *fields).stdout.split()
        assert list(reasons(path, "-e", rule)) == list(map(int, theirs)), rule
        total += len(theirs)
    assert total


@pytest.mark.parametrize("path", shared("captures/usb/usbmon-*-enum.pcapng"))
def test_usb_rules_select_as_tshark_does(path):
    selected_alike(path, USB_FILTERS, "usb.device_address != 1")


@pytest.mark.parametrize("path", shared("captures/bt/[bhp]*"))
def test_bluetooth_rules_select_as_tshark_does(path):
    selected_alike(path, BT_FILTERS, "frame")


def test_the_papers_rules_compile(scratch):
    for rule in paper_rules.ALL:
        assert not lbm("build", "-e", rule, "-o", scratch / "rule.o").stderr


@pytest.fixture
def devices(scratch):
    """A capture of devices with these serial numbers, and the frame of each one's data."""

    def record(*serials):
        capture, frames = Capture(), []
        for capture.address, serial in enumerate(serials, 2):
            device = d.device(0x1209, capture.address)
            device = device if serial else device[:16] + b"\0" + device[17:]
            capture.enumerate(device, [d.configuration()], ["M", "P", serial][: 2 + bool(serial)])
            frames.append(capture.transfer(BULK, 0x81, b"data"))
        return capture.save(scratch / "devices.pcap"), frames

    return record


def written(scratch, text):
    path = scratch / "my.rules"
    path.write_bytes(text.encode())
    return path


@pytest.mark.parametrize(
    ("text", "dropped"),
    [
        ('allow usb.serial == "good"\ndefault drop', [None, "default", "default"]),
        ('drop rx stranger: usb.serial != "good"', [None, "stranger", "stranger"]),
        ('\ufeff# x\r\n\r\nDROP "no serial": usb.serial == ""', [None, None, "no serial"]),
        ('usb.serial contains "oo"; usb.serial', ["my.rules:1", "my.rules:1", None]),
        (r'drop "*/ \"); %s": usb.serial == "\"); /*"', [None, '*/ "); %s', None]),
    ],
)
def test_serial_numbers(devices, scratch, text, dropped):
    capture, frames = devices("good", '"); /*', None)
    found = reasons(capture, written(scratch, text))
    assert [found.get(frame) for frame in frames] == dropped
    assert dropped[0] or min(found) > frames[0]


def test_ten_thousand_rules(devices, scratch):
    capture, frames = devices("s17", "s9999", "s10000", "s18")
    verbs = ["allow", "drop"] * 5000
    text = "".join(f'{verb} rx r{n}: usb.serial == "s{n}"\n' for n, verb in enumerate(verbs))
    found = reasons(capture, written(scratch, text))
    assert [found.get(frame) for frame in frames] == ["r17", "r9999", None, None]


def test_rules_on_many_offsets(scratch):
    capture = Capture()
    text = "".join(f"drop r{n}: usb.data[{n}:{1 + n % 2}] == {n + 1}\n" for n in range(30))
    hits = {
        capture.transfer(BULK, 2, bytes(n + n % 2) + bytes([n + 1])): f"r{n}" for n in range(30)
    }
    capture.transfer(BULK, 2, b"\xff\xff\2" + bytes(40))
    assert reasons(capture.save(scratch / "c.pcap"), written(scratch, text)) == hits


def test_a_mistake_is_shown_in_its_place(scratch):
    path = written(scratch, "# one\r\ndrop usb.idvendor == 1")
    assert lbm("build", path, "-o", scratch / "o", status=1).stderr.splitlines() == [
        f"{path}:2:6: error: unknown name usb.idvendor; did you mean usb.idVendor?",
        "drop usb.idvendor == 1",
        "     ^~~~~~~~~~~~",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("usb.idVendor == 0x10000", "out of range"),
        ("usb.idVendor == 0781", "write 0x0781 or 781"),
        ("usb.serial == 7", "compare it with a string in quotes"),
        ("usb.serial == \u201cX\u201d", "\u201c is a typographic quote"),
        ("usb.pipe == 1 || bt.hci.type == 1", "a file of their own"),
        ("(usb.pipe == 1", "never closed"),
        ("usb.pipe = 1", "write =="),
        ("allow usb.pipe == 1\nusb.pipe == 2", "a rule of its own"),
        ("usb.pipe \x1b[2J", r"\x1b"),
        ("(" * 100000, "nested deeper"),
        ("usb.pipe ||" * 100000, "limit of 20000 terms"),
    ],
    ids=lambda value: value[:24],
)
def test_mistakes(scratch, text, message):
    result = lbm("build", written(scratch, text), "-o", scratch / "o", status=1)
    assert message in result.stderr.splitlines()[0]


def test_a_file_with_no_rule_is_refused(scratch):
    assert "has no rule" in refusal("build", written(scratch, "default drop"), "-o", scratch / "o")
