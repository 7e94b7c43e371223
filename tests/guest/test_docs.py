"""The examples in the README and the docs work as they stand."""

import re

import pytest

from support.docs import FENCED, PAGES, Reader, blocks

# Another guest, a module, or all of LBM again. The tutorial's guest stands for the others.
SLOW = r"lbm vm|examples/native|build/host"


def cases(page):
    examples = "".join(text for *_, text in FENCED.findall(page.read_text()))
    if page.name == "tutorial.md" or not re.search(SLOW, examples):
        return [pytest.param(page, None, id=page.name)]
    whole = pytest.param(page, None, id=f"{page.name} whole", marks=pytest.mark.slow)
    return [pytest.param(page, SLOW, id=page.name), whole]


@pytest.mark.parametrize(("page", "skips"), [each for page in PAGES for each in cases(page)])
def test_examples(bench, scratch, page, skips):
    reader = Reader(scratch / "home", bench, skips)
    for block in blocks(page):
        reader.follow(block)
