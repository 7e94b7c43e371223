"""`lbmtool`, beside an `lbm` that notes what it is asked to load instead of loading it."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import BUILD, TREE, run

MOUSE = "usb.idProduct == 0x3010"
STAND_IN = """#!/bin/sh
[ "$1" = load ] || exec {lbm} "$@"
[ -e {root}/refuse ] && exit 1
sleep 0.05
cp "$3" {root}/loaded/
"""


class Tool:
    def __init__(self, root):
        self.root = root
        for folder in ("bin", "loaded"):
            (root / folder).mkdir()
        (root / "share").symlink_to(BUILD / "share")
        shutil.copy(BUILD / "bin/lbmtool", root / "bin")
        (root / "bin/lbm").write_text(STAND_IN.format(lbm=TREE.lbm, root=root))
        (root / "bin/lbm").chmod(0o755)

    def __call__(self, *arguments, status=0):
        environment = os.environ | {"LBM_RULES_DIR": str(self.root / "rules")}
        program = self.root / "bin/lbmtool"
        return run(program, *arguments, status=status, env=environment, cwd=self.root)

    def append(self, text, chain="INPUT", target="DROP", name="rule.lbm", status=0):
        (self.root / name).write_text(text)
        return self("--load", name, "-t", "usb", "-A", chain, "-j", target, status=status)

    def chains(self):
        """What is kept, which must be what is loaded."""
        kept, loaded = (
            {path.name: path.read_text() for path in self.root.glob(f"{folder}/*.rules")}
            for folder in ("rules", "loaded")
        )
        assert kept == loaded
        return kept


@pytest.fixture
def tool(scratch):
    return Tool(scratch)


def test_the_papers_command_lines(tool):
    tool("--expression", MOUSE, "-o", "mouse.lbm")
    tool("--load", "mouse.lbm", "-t", "usb", "-A", "INPUT", "-j", "ACCEPT")
    assert tool.chains() == {"usb-INPUT.rules": f"allow rx ({MOUSE})\n"}


def test_rules_are_appended_to_their_own_chain(tool):
    tool.append(MOUSE, target="ACCEPT")
    tool.append("usb.devnum == 1", chain="OUTPUT")
    tool.append("usb.devnum == 2", chain="input", target="drop")
    assert tool.chains() == {
        "usb-INPUT.rules": f"allow rx ({MOUSE})\ndrop rx (usb.devnum == 2)\n",
        "usb-OUTPUT.rules": "drop tx (usb.devnum == 1)\n",
    }


def test_comments_and_line_ends_are_left_behind(tool):
    tool.append('\ufeffusb.serial == "#;\\n" // one\r\n\r\n||/* default drop */usb.devnum # two')
    assert tool.chains() == {"usb-INPUT.rules": 'drop rx (usb.serial == "#;\\n" || usb.devnum)\n'}


@pytest.mark.parametrize(
    "text",
    [
        f"{MOUSE}; default drop",
        f"{MOUSE}\ndefault drop",
        f"{MOUSE}\n{MOUSE}",
        f"{MOUSE}) allow ({MOUSE}",
        f"{MOUSE} /*",
        f"allow {MOUSE}",
        "true",
        "",
    ],
)
def test_only_one_expression_is_taken(tool, text):
    assert tool("--expression", text, "-o", "out.lbm", status=1).stderr
    assert not (tool.root / "out.lbm").exists()
    assert tool.append(text, status=1).stderr
    assert tool.chains() == {}


def test_a_failed_load_changes_nothing(tool):
    tool.append(MOUSE)
    before = tool.chains()
    (tool.root / "refuse").touch()
    tool.append("usb.devnum == 1", status=1)
    tool.append("usb.devnum == 1", chain="OUTPUT", status=1)
    assert tool.chains() == before


def test_concurrent_runs_lose_no_rule(tool):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: tool.append(f"usb.devnum == {n}", name=f"{n}.lbm"), range(8)))
    rules = sorted(tool.chains()["usb-INPUT.rules"].splitlines())
    assert rules == [f"drop rx (usb.devnum == {n})" for n in range(8)]


def test_mistakes_in_the_command_line(tool):
    assert "use -t bt" in tool.append("bt.index == 0", status=1).stderr
    assert "INPUT or OUTPUT" in tool.append(MOUSE, chain="FORWARD", status=2).stderr
    assert "ACCEPT or DROP" in tool.append(MOUSE, target="REJECT", status=2).stderr
    tool("--expression", MOUSE, status=2)
    assert tool.chains() == {}
