"""The Bluetooth packs on real captures, and on the cases that the guest's tests share."""

import pytest

from support import reasons, replay, shared
from support.bt_capture import BT_CAPTURES
from support.malformed_bt import twins_capture


@pytest.mark.parametrize("path", BT_CAPTURES)
def test_wellformed_drops_nothing_in_real_captures(path):
    drops, totals = replay(path, "bt/wellformed", "bt/blueborne")
    assert totals["packets"] > 0
    assert drops == {}


def test_wellformed_tells_each_flaw_from_its_sound_twin(scratch):
    capture, expected = twins_capture()
    found = reasons(capture.save(scratch / "capture"), "bt/wellformed")
    assert found.keys() == expected.keys()
    assert [name for frame, (name, reason) in expected.items() if reason not in found[frame]] == []


@pytest.mark.parametrize("path", shared("captures/bt/*ble-mouse*pairing*"))
def test_a_real_pairing_passes(path):
    drops, totals = replay(path, "bt/le-pairing-order")
    assert totals["packets"] > 5
    assert drops == {}
    assert replay(path, "bt/min-key-size", "bt/no-classic", "bt/invisible")[0] == {}
