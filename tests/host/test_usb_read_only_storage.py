"""The pack usb/read-only-storage, on real captures."""

import json

import pytest

from support import USB_CAPTURES, changes, lbm, shared
from support.storage import WRITE, wrapper

PACK = "usb/read-only-storage"


@pytest.mark.parametrize("path", USB_CAPTURES + shared("captures/usb/linklayer-*flash*"))
def test_of_real_traffic_only_writes_are_stopped(path):
    outcomes = changes(path, PACK)
    stopped = {n for n, each in outcomes.items() if isinstance(each, str) or each[:4] == b"USBC"}
    # By their sizes, as macOS records what was sent only in the completion, which is a frame later.
    writes, previous, late = set(), {}, path.name.startswith("darwin")
    for packet in map(json.loads, lbm("replay", "--packets", path).stdout.splitlines()):
        pipe, size = (packet["device"], packet["endpoint"]), packet["data_length"]
        if packet["direction"] == "tx" and size:
            frame, size_before = previous.get(pipe, (0, 0))
            if size % 512 == 0 and size_before == len(wrapper(WRITE)):
                writes |= {frame + late, packet["frame"] + late}
            previous[pipe] = packet["frame"], size
    assert stopped == writes
