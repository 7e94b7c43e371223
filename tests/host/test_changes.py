"""The helper that changes bytes, in replay."""

import pytest

from support import changes, changing, lbm, refusal, replay


@pytest.mark.parametrize("order", [1, -1])
def test_changes_follow_all_verdicts_in_any_order(source, scratch, order):
    capture, expected = changing.capture_and_outcomes()
    filters = source("\n".join(changing.FILTERS[::order]))
    assert changes(capture.save(scratch / "c.pcap"), filters) == expected


def test_changes_are_counted_and_shown_on_request(elf, scratch):
    arguments = (
        changing.capture_and_outcomes()[0].save(scratch / "c.pcap"),
        elf(changing.FILTERS[0]),
    )
    assert replay(*arguments)[1]["changed"] == 10
    assert "frame 1: changed to 7558\n" in lbm("replay", "--changes", *arguments).stdout


def test_a_filter_must_declare_them(source, scratch):
    capture = changing.capture_and_outcomes()[0].save(scratch / "c.pcap")
    silent = source(changing.FILTERS[0].replace("LBM_CHANGES", "LBM_ALL"))
    assert "upper changes bytes; add LBM_CHANGES" in refusal("replay", capture, silent)
