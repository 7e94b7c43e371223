"""Binding and the device policy, in replay."""

import json

import pytest

from lbm_vm.usb import descriptors as d
from support import lbm, reasons, refusal
from support.random_devices import random_policy
from support.usb import BULK, Capture

STORAGE, KEYBOARD = (8, 6, 0x50), (3, 1, 1)


@pytest.mark.parametrize("seed", range(3))
def test_tables_and_compiled_rules_agree_with_an_evaluator(scratch, seed):
    capture, policy, expected = random_policy(seed, scratch)
    assert 30 < sum(map(bool, expected.values())) < len(expected) - 30
    for form in (policy, policy / "random.rules"):
        found = reasons(capture, form)
        assert {frame: found.get(frame) for frame in expected} == expected


@pytest.fixture
def verdicts(scratch):
    """The reasons for the storage and keyboard interfaces of one device."""
    capture = Capture()
    parts = [
        d.interface(n, codes, d.endpoint(0x81 + n, d.Transfer.BULK))
        for n, codes in enumerate([STORAGE, KEYBOARD])
    ]
    capture.enumerate(configurations=[d.configuration(*parts)], strings=["M", "P", "S"])
    frames = [capture.transfer(BULK, 0x81 + n, b"x") for n in range(2)]
    path = capture.save(scratch / "two.pcap")

    def judge(*filters):
        found = reasons(path, *filters)
        return [found.get(frame) for frame in frames]

    judge.capture = path
    return judge


def folder(scratch, **files):
    (scratch / "d").mkdir()
    for name, text in files.items():
        (scratch / "d" / name.replace("_", ".")).write_text(text)
    return scratch / "d"


def test_files_are_one_list_in_name_order(scratch, verdicts):
    policy = folder(
        scratch,
        a_rules="\ufeffDEFAULT drop\r\n",
        b_rules="# nothing yet",
        c_rules="allow usb.bInterfaceNumber == 0\ndefault drop",
        d_RULES="drop late: usb.idVendor == 0x1209",
        c_rules_bak="allow usb.idVendor == 0x1209",
    )
    assert verdicts(policy) == [None, "late"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("drop bind keys: usb.bInterfaceClass == USB_CLASS_HID", [None, "keys"]),
        ("allow bind usb.bInterfaceNumber == 0; default drop", [None, "default"]),
        ("drop short: usb.data_length == 0 && usb.status; drop bind usb.devnum == 9", [None, None]),
        ("allow usb.data_length < 9; drop bind b: usb.bInterfaceNumber == 1", [None, "b"]),
    ],
)
def test_bind_in_rules(verdicts, text, expected):
    assert verdicts("-e", text) == expected


def test_bind_in_c(verdicts, source):
    text = """LBM_FILTER(usb, second, LBM_BIND) {
        __u32 mine = lbm_element(ctx, interfaces, ctx->bInterfaceNumber);
        return mine == 0x030101 && lbm_usb_has_class(ctx, 8) ? lbm_drop("both") : LBM_ALLOW; }"""
    assert verdicts(source(text)) == [None, "both"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a_rules": "drop usb.data[0] == 1"}, "a.rules:1:6: error: this is about packets"),
        ({"a_rules": "drop rx usb.idVendor == 1"}, "a.rules:1:1: error: this is about packets"),
        ({"a_rules": "drop bt.hci.type == 1"}, "these rules are about usb"),
        ({"a_rules": "default drop", "b_rules": "default allow"}, "a.rules has the opposite"),
        ({"a_conf": "default drop"}, "no .rules file"),
        ({"a_rules": 'drop usb.serial == "x"\n' * 65000}, "is too long"),
        ({"a_rules": "drop usb.interfaces in {03:*:*}"}, "write `any usb.interfaces in {...}`"),
        ({"a_rules": "drop any usb.interfaces in {03:*:01}"}, "only the last bytes can be *"),
        ({"a_rules": "drop usb.interfaces[0] == 03:*:*"}, "belongs in a set"),
        ({"a_rules": "drop any usb.serial in {1}"}, "take a list"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_mistakes(scratch, verdicts, files, message):
    assert message in lbm("replay", verdicts.capture, folder(scratch, **files), status=1).stderr


def test_bind_is_refused_where_it_means_nothing(scratch):
    for field, message in [("bt.hci.type", "bt has no binding"), ("usb.wValue", "no such field")]:
        result = lbm("build", "-e", f"drop bind {field}", "-o", scratch / "o", status=1)
        assert message in result.stderr
    policy = folder(scratch, a_rules="default drop")
    assert "needs no compiler" in refusal("build", policy, "-o", scratch / "o")


def test_check_understands_lists_and_bindings():
    rules = """drop bind any usb.interfaces in {03:*:*}
        allow bind all usb.interfaces in {03:01:*} && usb.interface_count == 2
        drop bind usb.interfaces[1] == 03:01:01
        drop bind any usb.interfaces not in {08:*:*}"""
    output = lbm("check", "--json", "-e", rules, status=1).stdout
    assert [(each["line"], each["finding"]) for each in map(json.loads, output.splitlines())] == [
        (2, "shadowed"),
        (3, "shadowed"),
    ]
