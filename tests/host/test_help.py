"""Manual pages and completion, which both come from --help."""

import re

import pytest

from support import BUILD, SOURCE, TREE, lbm, run

PAGES = BUILD / "share/man/man1"


def test_each_command_has_a_page_with_all_of_its_help():
    commands = re.findall(r"^  ([a-z-]+)  ", lbm("--help").stdout, re.MULTILINE)
    assert {"apply", "boot", "doctor", "vm"} <= set(commands)
    for command in commands:
        page = run(
            "groff", "-man", "-ww", "-rHY=0", "-Tascii", "-P-cbou", PAGES / f"lbm-{command}.1"
        )
        assert page.stderr == ""
        words = set(re.findall(r"\w+", lbm(command, "--help").stdout))
        assert words - set(re.findall(r"\w+", page.stdout)) == {"usage"}


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("gen", "generate-policy"),
        ("apply --dr", "--dry-run"),
        ("boot e", "enable"),
        ("boot enable --on-failure b", "block"),
        ("load usb/wellf", "usb/wellformed"),
        ("fields b", "bt"),
    ],
)
def test_completion(line, expected):
    script = """
        . "$1"; shift
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _lbm "$1" "${@: -1}" "${@: -2:1}"
        printf '%s\n' "${COMPREPLY[@]}"
    """
    completion = SOURCE / "system/help/completion.bash"
    result = run("bash", "-c", script, "-", completion, TREE.lbm, *line.split())
    assert set(result.stdout.split()) == {expected}


@pytest.mark.parametrize("line", ["", "enable", "enable --on-failure maybe", "disable --lock"])
def test_boot_wants_a_choice(line):
    assert "usage: lbm boot" in lbm("boot", *line.split(), status=2).stderr
