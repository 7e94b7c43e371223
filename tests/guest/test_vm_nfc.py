"""`lbm vm --nfc`."""

import json

from support import lbm


def test_controllers_start_under_the_filters():
    devices = ["--nfc", "tag", "--nfc", "nfcsim"]
    result = lbm("vm", "--load", "nfc/wellformed", *devices, "--", "lbm", "status", "--json")
    (nfc,) = (each for each in json.loads(result.stdout)["subsystems"] if each["name"] == "nfc")
    assert (nfc["packets"], nfc["dropped"], nfc["uncovered"]) == (6, 0, ["nfc1", "nfc2"])


def test_an_unknown_device_is_bad_usage():
    assert "no device like 'card'" in lbm("vm", "--nfc", "card", status=2).stderr
