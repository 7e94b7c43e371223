"""The packs that refuse a device or a part of it, on captures."""

import pytest

from support import reasons, refusal, settings, shared
from support.hid import HEADSET, LAYOUTS, MOUSE, RAW, Hid, Session
from support.usb import Capture, real_devices

HIDDEN, CHARGE, FIRMWARE = "usb/no-hidden-keyboard", "usb/charge-only", "usb/no-firmware-update"
STORAGE, TYPES = (8, 6, 0x50), "storage that types"


def test_storage_with_a_plain_hid_interface(scratch):
    session, typed = Session(Hid(RAW, others=[STORAGE])), []
    (raw,) = session.send([RAW.down("a")])
    for layout in [*LAYOUTS.values(), MOUSE, HEADSET]:
        session.plug(Hid(layout._replace(codes=RAW.codes), others=[STORAGE]))
        typed += session.send([layout.down("a")])
    path = session.save(scratch / "c.pcap")
    assert reasons(path, HIDDEN) == dict.fromkeys(typed, TYPES)
    assert raw in reasons(path, HIDDEN, *settings(raw_hid="no"))


def test_bad_lists_are_refused(scratch):
    path = Capture().enumerate().save(scratch / "c.pcap")
    for text in ("1209", "0x12090002", "1209:2", "1209:00021", "1209:0002:", "*:*", "1209:*,"):
        assert "such as 046d:c31c" in refusal("replay", path, HIDDEN, *settings(known=text))
    for text in ("1", "1-", "1-0", "1-02", "1.2", "1-2.", "1-2:1.0", "1-256", "usb1"):
        assert "such as 1-2" in refusal("replay", path, CHARGE, *settings(ports=text))
    for text, limit in ((",".join(["1209:*"] * 17), 16), ("1209:*:" + "x" * 128, 127)):
        assert f"at most {limit}" in refusal("replay", path, HIDDEN, *settings(known=text))
    for unset in ([], settings(ports=" ")):
        assert "needs --set ports=" in refusal("replay", path, CHARGE, *unset)


@pytest.mark.parametrize("path", shared("captures/usb/*"))
def test_of_real_traffic_only_dfu_is_stopped(path):
    packs = [HIDDEN, FIRMWARE, "usb/keystroke-injection", "usb/media-keys-only"]
    packs += ["-e", "usb.busnum == 999"]  # wants every packet, so that no capture is an error
    assert list(reasons(path, *packs).values()) == ["DFU interface"] * ("dfu" in path.name)


@pytest.mark.parametrize("path", shared("captures/usb-descriptors.tsv"))
def test_real_devices(path, scratch):
    capture, owners = real_devices(path)
    saved = capture.save(scratch / "c.pcap")
    assert not reasons(saved, HIDDEN)
    micro_bit = "0d28:0204"
    assert [owners[each] for each in reasons(saved, HIDDEN, *settings(raw_hid="no"))] == [micro_bit]
