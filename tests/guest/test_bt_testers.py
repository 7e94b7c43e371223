"""BlueZ's own testers give the same results with the wellformed packs as without."""

import re

import pytest

from support import TREE

# These send malformed data on purpose, and expect the stack's answer to it.
MALFORMED = {"l2cap": {"L2CAP BR/EDR Server - Invalid PDU"}, "smp": set(), "sco": set()}


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


def run_once(bench, tester, part=""):
    """The cases with `part` in their names that passed."""
    command = [TREE.bluez / f"{tester}-tester", "-q", *(["--string", part] if part else [])]
    output = bench.run(command, check=False, timeout=300).stdout
    summary = re.sub(r"\x1b\[[\d;]*m", "", output).partition("Test Summary")[2]
    return set(re.findall(r"^(\S.*?) +Passed\b(?!:)", summary, re.M))


def passing(bench, tester, part, hoped_for, tries):
    """On a busy machine a case now and then loses a race of its own."""
    passed = set()
    for _ in range(tries):
        passed |= run_once(bench, tester, part)
        if passed >= hoped_for:
            break
    return passed


@pytest.mark.parametrize(
    ("tester", "part"), [("l2cap", "Server"), slow("l2cap", ""), ("smp", ""), slow("sco", "")]
)
def test_same_results(bench, tester, part):
    bench.run("modprobe -a hci_vhci lbm_bt")
    listed = bench.output([TREE.bluez / f"{tester}-tester", "--list"]).splitlines()
    without = passing(bench, tester, part, {name for name in listed if part in name}, tries=2)
    assert len(without) >= 7
    bench.load("bt/wellformed", "bt/blueborne")
    expected = without - MALFORMED[tester]
    assert passing(bench, tester, part, expected, tries=3) == expected
    assert sum(each["packets"] for each in bench.filters().values()) > 100


@pytest.mark.parametrize("tester", [slow("l2cap"), "smp"])
def test_real_pairings_are_in_order(bench, tester):
    bench.run("modprobe -a hci_vhci lbm_bt")
    bench.load("bt/le-pairing-order")
    assert run_once(bench, tester)
    counters = bench.filters()["bt_le_pairing_order"]
    assert counters["packets"] > 0 == counters["dropped"]
