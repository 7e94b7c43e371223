"""BlueZ's own testers give the same results with the wellformed packs as without."""

import re

import pytest

from support import TREE

# These send malformed data on purpose, and expect the stack's answer to it.
MALFORMED = {"l2cap": set(), "smp": set(), "sco": set()}


def results(bench, tester):
    output = bench.run([TREE.bluez / f"{tester}-tester", "-q"], check=False, timeout=300).stdout
    summary = re.sub(r"\x1b\[[\d;]*m", "", output).partition("Test Summary")[2]
    return dict(re.findall(r"^(\S.*?) +(Passed|Failed|Timed out|Not Run)\b(?!:)", summary, re.M))


@pytest.mark.parametrize("tester", MALFORMED)
def test_same_results(bench, tester):
    bench.run("modprobe -a hci_vhci lbm_bt")
    without = results(bench, tester)
    assert list(without.values()).count("Passed") >= 7
    bench.load("bt/wellformed", "bt/blueborne")
    filtered = results(bench, tester)
    assert {case for case in without if filtered[case] != without[case]} == MALFORMED[tester]
    assert sum(each["packets"] for each in bench.filters().values()) > 100


@pytest.mark.parametrize("tester", ["l2cap", "smp"])
def test_real_pairings_are_in_order(bench, tester):
    bench.run("modprobe -a hci_vhci lbm_bt")
    bench.load("bt/le-pairing-order", "bt/min-key-size")
    failed = {case for case, result in results(bench, tester).items() if result != "Passed"}
    assert failed == set()
    assert bench.filters()["bt_le_pairing_order"]["packets"] > 0
