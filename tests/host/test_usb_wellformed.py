import random

import pytest

from lbm_vm.usb import descriptors as d
from lbm_vm.usb.descriptors import Kind
from support import USB_CAPTURES, reasons, replay, shared
from support.malformed_usb import CASES, large_configuration, patched
from support.usb import DEVICE, Capture, real_devices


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
