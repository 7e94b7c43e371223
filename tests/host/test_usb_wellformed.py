import random

import pytest

from lbm_vm.usb import descriptors as d
from lbm_vm.usb.descriptors import Kind
from support import USB_CAPTURES, reasons, replay, shared
from support.malformed_usb import CASES, SOUND, hid, in_class, large_configuration, patched
from support.usb import DEVICE, Capture, real_devices

BOS = bytes.fromhex("050f0c0001 07100202000000")


@pytest.fixture
def judge(scratch):
    return lambda capture: reasons(capture.save(scratch / "capture.pcap"), "usb/wellformed")


@pytest.mark.parametrize("path", USB_CAPTURES)
def test_drops_nothing_in_real_captures(path):
    drops, totals = replay(path, "usb/wellformed")
    assert totals["packets"] > 0
    assert drops == {}


@pytest.mark.parametrize("path", shared("captures/usb-descriptors.tsv"))
def test_drops_nothing_of_real_devices(path, scratch):
    capture, owners = real_devices(path)
    drops, totals = replay(capture.save(scratch / "devices.pcap"), "usb/wellformed")
    assert totals["packets"] >= 5 * len(set(owners.values())) > 0
    assert {owners[frame]: drop["reason"] for frame, drop in drops.items()} == {}


def test_tells_each_flaw_from_its_sound_twin(judge):
    capture, expected = Capture(), {}
    for number, (name, (sound, flawed, reason)) in enumerate(CASES.items()):
        capture.address = 2 + 2 * number
        capture.enumerate(configurations=[sound])
        capture.address += 1
        expected[capture.descriptor(Kind.CONFIGURATION, flawed, asked=255)] = name, reason
    found = judge(capture)
    assert found.keys() == expected.keys()
    assert [name for frame, (name, reason) in expected.items() if reason not in found[frame]] == []


def test_judges_other_replies(judge):
    capture = Capture()
    flawed = [
        (Kind.DEVICE, patched(DEVICE, 0, 17), 18),
        (Kind.DEVICE, DEVICE[:12], 18),
        (Kind.DEVICE, patched(DEVICE, 7, 7), 18),
        (Kind.DEVICE, patched(DEVICE, 17, 0), 18),
        (Kind.DEVICE, b"\x12", 18),
        (Kind.STRING, b"\x01\x03", 255),
        (Kind.STRING, b"\x20\x03a\0", 255),
        (Kind.STRING, b"\x04\x02a\0", 255),
        (Kind.INTERFACE, b"\x04\x04\0\0", 255),
        (Kind.BOS, patched(BOS, 4, 2), 255),
        (Kind.BOS, patched(BOS, 5, 9), 255),
        (Kind.BOS, patched(BOS, 6, 4), 255),
        (Kind.BOS, patched(BOS, 7, 3), 255),
    ]
    expected = []
    for capture.address, (kind, reply, asked) in enumerate(flawed, 2):
        expected.append(capture.descriptor(kind, reply, asked=asked))
    expected.append(capture.control(0x80, 0, data=b"\0", asked=2))
    expected.append(capture.control(0x80, 0, data=bytes(3), asked=4))
    hub = bytes.fromhex("0929 04 0000 0000 00ff")
    capture.control(0xA0, 6, 0x2900, data=hub, asked=15)
    expected.append(capture.control(0xA0, 6, 0x2900, data=patched(hub, 2, 31), asked=15))
    capture.address = 99
    capture.enumerate(configurations=[in_class((3, 0, 0), hid(1, 1))])
    capture.control(0x81, 6, Kind.HID << 8, data=hid(1, 1))
    expected.append(capture.control(0x81, 6, Kind.HID << 8, data=hid(2, 1)))
    assert list(judge(capture)) == expected


def test_allows_partial_reads_and_stalls(judge):
    capture = Capture()
    for asked in (1, 2, 4, 8, 9, 12, 255):
        capture.descriptor(Kind.DEVICE, DEVICE, asked=asked)
        capture.descriptor(Kind.CONFIGURATION, SOUND, asked=asked)
        capture.descriptor(Kind.BOS, BOS, asked=asked)
        capture.descriptor(Kind.STRING, d.string("product"), asked=asked)
    capture.descriptor(Kind.DEVICE, DEVICE[:16], asked=64)
    capture.control(0x80, 6, 0x600, asked=10, status=-32)
    capture.control(0x80, 0, data=bytes(2))
    capture.control(0x80, 0, value=1, data=bytes(4))
    capture.control(0xC0, 6, 0x100, data=b"a vendor's request 6")
    assert judge(capture) == {}


def test_configurations_may_not_grow_on_a_reread(judge):
    """CVE-2024-53197."""
    capture = Capture().enumerate(configurations=[SOUND])
    capture.descriptor(Kind.DEVICE, d.device(0x1209, 0x0003))
    grown = [capture.descriptor(Kind.DEVICE, patched(DEVICE, 17, 2)) for _ in range(2)]
    capture.address += 1
    capture.descriptor(Kind.DEVICE, patched(DEVICE, 17, 2))
    assert judge(capture) == dict.fromkeys(grown, "number of configurations grew on a re-read")


@pytest.mark.parametrize("changed", [patched(SOUND, 14, 3), in_class((8, 6, 0x50))])
def test_a_configuration_changes_only_with_a_reset(judge, changed):
    capture = Capture().enumerate(configurations=[SOUND])
    without_reset = capture.descriptor(Kind.CONFIGURATION, changed)
    capture.enumerate(configurations=[changed])
    assert list(judge(capture)) == [without_reset]


def test_a_second_header_cannot_hide_a_cut_descriptor(judge):
    capture = Capture()
    capture.descriptor(Kind.CONFIGURATION, SOUND, asked=9)
    frame = capture.descriptor(Kind.CONFIGURATION, patched(patched(SOUND, 18, 99), 2, 255))
    assert judge(capture) == {frame: "header changed since it was last read"}


def test_reaches_the_end_of_a_large_configuration(judge):
    capture = Capture().enumerate(configurations=[large_configuration()])
    capture.address += 1
    frame = capture.descriptor(Kind.CONFIGURATION, large_configuration(b"\x03\x05\x81"))
    assert judge(capture) == {frame: "endpoint descriptor is too short"}


def test_whatever_passes_is_a_whole_chain(judge):
    generator, capture, replies = random.Random(1), Capture(), {}
    for _ in range(2000):
        reply = generator.choice(list(CASES.values()))[0]
        reply = patched(reply, generator.randrange(len(reply)), generator.randrange(256))
        capture.descriptor(Kind.DEVICE, DEVICE)
        replies[capture.descriptor(Kind.CONFIGURATION, reply, asked=4096)] = reply
    dropped = judge(capture)
    assert 0 < len(dropped) < len(replies)
    for frame in replies.keys() - dropped.keys():
        assert sum(each[0] for each in d.split(replies[frame])) == len(replies[frame])
