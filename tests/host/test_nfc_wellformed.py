"""nfc/wellformed drops each flaw, and neither its sound twin nor real traffic."""

import pytest

from support import reasons, replay, shared
from support.nfc import CASES, save

# These neither need nor leave any state, so they share a replay.
ALONE = [name for name, (before, *_) in CASES.items() if not before and "reset" not in name]


def test_drops_the_flaws_of_single_packets_and_not_their_twins(scratch):
    cases = [CASES[name] for name in ALONE]
    packets = [packet for _, sound, flawed, _ in cases for packet in (sound, flawed)]
    drops = reasons(save(scratch / "c", packets), "nfc/wellformed")
    assert drops == {2 * n: reason for n, (*_, reason) in enumerate(cases, 1)}


@pytest.mark.parametrize("name", [name for name in CASES if name not in ALONE])
def test_drops_the_flaw_and_not_its_twin(scratch, name):
    before, sound, flawed, reason = CASES[name]
    assert reasons(save(scratch / "sound", [*before, sound]), "nfc/wellformed") == {}
    drops = reasons(save(scratch / "flawed", [*before, flawed]), "nfc/wellformed")
    assert drops == {len(before) + 1: reason}


@pytest.mark.parametrize("path", shared("captures/nfc/*"))
def test_real_traffic_passes(path):
    _, totals = replay(path, "nfc/wellformed")
    assert totals == {"packets": len(path.read_text().splitlines()), "dropped": 0, "skipped": 0}
