"""nfc/wellformed drops each flaw, and neither its sound twin nor real traffic."""

import pytest

from support import reasons, replay, shared
from support.nfc import CASES, save


@pytest.mark.parametrize("name", CASES)
def test_drops_the_flaw_and_not_its_twin(scratch, name):
    before, sound, flawed, reason = CASES[name]
    assert reasons(save(scratch / "sound", [*before, sound]), "nfc/wellformed") == {}
    drops = reasons(save(scratch / "flawed", [*before, flawed]), "nfc/wellformed")
    assert drops == {len(before) + 1: reason}


def test_a_dropped_end_of_a_chain_cannot_be_sent_again(scratch):
    before, _, flawed, reason = CASES["pipe in pieces"]
    capture = save(scratch / "c", [*before, flawed, before[-1], flawed])
    assert list(reasons(capture, "nfc/wellformed").values()) == [reason] * 2


@pytest.mark.parametrize("path", shared("captures/nfc/*"))
def test_real_traffic_passes(path):
    _, totals = replay(path, "nfc/wellformed")
    assert totals == {"packets": len(path.read_text().splitlines()), "dropped": 0, "skipped": 0}
