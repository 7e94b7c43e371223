"""BlueZ's own testers give the same results with the wellformed packs as without."""

import re

import pytest

from support import TREE

# These send malformed data on purpose, and expect the stack's answer to it.
MALFORMED = {"l2cap": {"L2CAP BR/EDR Server - Invalid PDU"}, "smp": set(), "sco": set()}


def run_once(bench, tester):
    output = bench.run([TREE.bluez / f"{tester}-tester", "-q"], check=False, timeout=300).stdout
    summary = re.sub(r"\x1b\[[\d;]*m", "", output).partition("Test Summary")[2]
    return set(re.findall(r"^(\S.*?) +Passed\b(?!:)", summary, re.M))


def passing(bench, tester, hoped_for=None):
    """On a busy machine a case now and then loses a race of its own, so it gets three tries."""
    passed = set()
    for _ in range(3 if hoped_for else 2):
        passed |= run_once(bench, tester)
        if hoped_for and passed >= hoped_for:
            break
    return passed


@pytest.mark.parametrize("tester", MALFORMED)
def test_same_results(bench, tester):
    bench.run("modprobe -a hci_vhci lbm_bt")
    without = passing(bench, tester)
    assert len(without) >= 7
    bench.load("bt/wellformed", "bt/blueborne")
    expected = without - MALFORMED[tester]
    assert passing(bench, tester, expected) == expected
    assert sum(each["packets"] for each in bench.filters().values()) > 100


@pytest.mark.parametrize("tester", ["l2cap", "smp"])
def test_real_pairings_are_in_order(bench, tester):
    bench.run("modprobe -a hci_vhci lbm_bt")
    bench.load("bt/le-pairing-order")
    assert run_once(bench, tester)
    counters = bench.filters()["bt_le_pairing_order"]
    assert counters["packets"] > 0 == counters["dropped"]
