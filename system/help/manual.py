# SPDX-License-Identifier: GPL-2.0
"""usage: manual.py BIN FOLDER

Writes a manual page into FOLDER for each program in BIN and each of lbm's commands,
from what --help prints.
"""

import re
import subprocess
import sys
from pathlib import Path

OTHER_PROGRAMS = {
    "btfgen": "make LBM's context headers and field table from BTF",
    "lbmtool": "keep LBM's rules in chains, as iptables does",
}
# A term, and after two or more blanks its meaning, which may go on in deeper lines.
ITEM = re.compile(r"^ {2,6}(\S.*?) {2,}(\S.*(?:\n {8,}\S.*)*)$", re.MULTILINE)


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def roff(text: str) -> str:
    text = text.replace("\\", r"\e").replace("-", r"\-")
    text = re.sub(r"`([^`]+)`", r"\\fB\1\\fR", text)
    return re.sub(r"^(?=[.'])", r"\\&", text, flags=re.MULTILINE)


def verbatim(text: str) -> str:
    return f".nf\n{roff(text)}\n.fi"


def paragraph(text: str) -> str:
    heading, *items = ITEM.split(text)
    if not items:
        return ".PP\n" + (verbatim(text) if text.startswith(" ") else roff(text))
    parts = [f".SS {roff(heading.strip().rstrip(':'))}"] if heading.strip() else []
    for term, meaning, rest in zip(items[::3], items[1::3], items[2::3], strict=True):
        parts.append(f".TP\n\\fB{roff(term)}\\fR\n{roff(' '.join(meaning.split()))}")
        if rest.strip():
            parts.append(paragraph(rest.strip("\n")))
    return "\n".join(parts)


def page(name: str, summary: str, usage: str, version: str, related: list[str]) -> str:
    synopsis, *paragraphs = usage.strip().split("\n\n")
    lines = [
        f'.TH {roff(name.upper())} 1 "" "{version}" LBM',
        f".SH NAME\n{roff(name)} \\- {roff(summary)}",
        ".SH SYNOPSIS",
        *(roff(" ".join(form.split())) + "\n.br" for form in forms(synopsis)),
        ".SH DESCRIPTION",
        *map(paragraph, paragraphs),
        ".SH SEE ALSO\n.ad l\n.nh",
        ",\n".join(f".BR {roff(other)} (1)" for other in related),
    ]
    return "\n".join(lines) + "\n"


def forms(synopsis: str) -> list[str]:
    return re.split(r"\n {7}(?=\S)", synopsis.removeprefix("usage: "))


def main(programs: Path, folder: Path) -> None:
    lbm = programs / "lbm"
    version, overview = output_of(lbm, "--version").strip(), output_of(lbm, "--help")
    pages = {
        f"lbm-{command}": (summary, output_of(lbm, command, "--help"))
        for command, summary in ITEM.findall(overview)
    }
    for name, summary in OTHER_PROGRAMS.items():
        pages[name] = (summary, output_of(programs / name, "--help"))

    folder.mkdir(parents=True, exist_ok=True)
    for name, (summary, usage) in pages.items():
        (folder / f"{name}.1").write_text(page(name, summary, usage, version, ["lbm"]))
    summary = "firewall for USB, Bluetooth and NFC peripherals"
    (folder / "lbm.1").write_text(page("lbm", summary, overview, version, sorted(pages)))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
