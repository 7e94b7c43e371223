"""What `lbm monitor` and the extcap do before they need a kernel."""

import os

import pytest

from support import TREE, lbm, run


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("monitor -c 0", "takes a number"),
        ("monitor --json -w -", "cannot share"),
        ("monitor out.pcapng", "unexpected argument"),
        ("status --json --prometheus", "choose one"),
        ("--capture --extcap-interface lbm-all", "needs --extcap-interface and --fifo"),
    ],
)
def test_bad_usage(arguments, message):
    assert message in lbm(*arguments.split(), status=2).stderr


def test_tshark_finds_the_extcap(scratch):
    (scratch / "extcap").mkdir()
    (scratch / "extcap/lbm").symlink_to(TREE.lbm)
    environment = os.environ | {"WIRESHARK_CONFIG_DIR": str(scratch)}
    assert "USER0" in run("tshark", "-i", "lbm-all", "-L", env=environment).stdout
