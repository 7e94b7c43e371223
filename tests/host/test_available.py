"""`lbm list --available`, and the docs that must agree with it."""

import json
import re

import pytest

from support import SOURCE, docs_table, lbm


@pytest.fixture(scope="module")
def packs():
    return {each["name"]: each for each in json.loads(lbm("list", "--available", "--json").stdout)}


def default_of(parameter):
    return "required" if parameter["required"] else parameter["default"] or "none"


def test_every_pack_says_what_it_stops_and_what_it_cannot(packs):
    sources = (SOURCE / "programs").glob("*/*.c")
    assert set(packs) == {f"{path.parent.name}/{path.stem}" for path in sources}
    for name, pack in packs.items():
        assert pack["summary"] and pack["limits"], name
        assert name not in pack["summary"]


def test_the_docs_have_every_pack_and_parameter(packs):
    documented = [
        (name.strip("`"), re.findall(r"`(\w+)` \((.*?)\)", parameters))
        for name, _, parameters in docs_table("packs.md", "pack")
    ]
    assert sorted(documented) == sorted(
        (name, [(each["name"], default_of(each)) for each in pack["parameters"]])
        for name, pack in packs.items()
    )


def test_the_text_has_what_the_json_has(packs):
    text = lbm("list", "--available").stdout
    assert max(map(len, text.splitlines())) <= 80
    for paragraph, pack in zip(text.split("\n\n"), packs.values(), strict=True):
        words = " ".join(paragraph.split())
        assert words.startswith(f"{pack['name']} {pack['summary']}")
        for each in pack["parameters"]:
            default = "required" if each["required"] else f"default: {default_of(each)}"
            assert f"--set {each['name']}={each['type']}, {default} {each['meaning']}" in words
