"""The helper that changes bytes, as the device and a program on usbfs see it."""

import errno

import pytest

from support import changing, parse_changes
from support.bench import Completion, Gadget


def test_each_side_gets_the_change_and_the_sender_keeps_its_buffer(bench, elf, scratch):
    gadget, long = bench.plug_gadget(), bytes(range(256)) * 200
    filters = elf("\n".join(changing.FILTERS))
    bench.load(filters)
    for kind, data in (("bulk", b"bx"), ("bulk", b"ux" + long), ("mapped", b"ux" + long)):
        done = bench.transfer(gadget.node, kind, 2, data)
        assert (done.status, done.length, done.buffer[1:]) == (0, len(data), data[1:])
    for data in (b"cx", b"dx", b"nx"):
        assert bench.transfer(gadget.node, "bulk", 2, data).status == -errno.EPERM
    assert gadget.got(2) == [b"bY", b"uX" + long, b"uX" + long]
    assert bench.control(gadget.node, 0x40, 1, data=b"ux") == (0, 2, b"ux")
    assert b"uX" in gadget.got(0)

    gadget.send(0x81, b"ux" + long, b"bx")
    size = len(long) + 2
    assert bench.transfer(gadget.node, "bulk", 0x81, bytes(size)) == (0, size, b"uX" + long)
    assert bench.transfer(gadget.node, "mapped", 0x81, b"..") == Completion(0, 2, b"bY")

    listed = {name: (each["changes"], each["changed"]) for name, each in bench.filters().items()}
    assert listed == {"upper": (True, 8), "odd": (True, 3), "undeclared": (False, 0)}
    heading, upper, *_ = (line.split() for line in bench.output("lbm list").splitlines())
    assert [upper[heading.index(column)] for column in ("CHANGES", "CHANGED")] == ["yes", "8"]

    bench.unload()
    bench.transfer(gadget.node, "bulk", 2, b"bx")
    assert gadget.got(2)[-1] == b"bx"

    capture, expected = changing.capture_and_outcomes()
    path = capture.save(scratch / "c.pcap")
    replayed = bench.output(["lbm", "replay", "--json", "--changes", "--kernel", path, filters])
    assert parse_changes(replayed) == expected


def test_a_request_to_a_refused_interface_is_dropped_unchanged(bench, elf):
    gadget = bench.plug_gadget()
    refusing = "LBM_FILTER(usb, second, LBM_BIND) { return ctx->bInterfaceNumber == 1; }"
    bench.load(elf(changing.FILTERS[0] + refusing))
    statuses = [bench.control(gadget.node, 0x41, 1, index=n, data=b"ux").status for n in (0, 1)]
    assert statuses == [0, -errno.EPIPE]
    assert gadget.got(0).count(b"uX") == bench.filters()["upper"]["changed"] == 1


@pytest.mark.parametrize("bench", ["bouncing"], indirect=True)
def test_the_page_cache_is_left_alone(bench, elf, scratch):
    image = scratch / "disk"
    image.write_bytes(bytes(1 << 20))
    disk = bench.add_disk(image)
    bench.load(elf(changing.FILTERS[0].replace("LBM_CHANGES", "LBM_TX | LBM_CHANGES")))
    # The open descriptor keeps the cache.
    write = f"yes ux | dd of={disk} bs=64k count=1 iflag=fullblock conv=fsync"
    assert bench.output(f"exec 3<{disk}; {write}; head -c2 <&3") == "ux"
    assert image.read_bytes()[: 1 << 16] == (b"uX\n" + b"ux\n" * (1 << 15))[: 1 << 16]


def test_only_usb_offers_it(bench, elf):
    bench.run("modprobe lbm_nfc")
    wishful = elf("LBM_FILTER(nfc, wishful, LBM_CHANGES) { return LBM_ALLOW; }")
    assert "LBM_CHANGES" in bench.refusal("lbm", "load", wishful)


def test_devices_are_listed_beside_a_filter_that_changes_bytes(bench, elf):
    """The step that applies changes ends a list, and is no filter that could be asked."""
    drop = "return ctx->bRequest == USB_REQ_SET_CONFIGURATION;"
    unconfigured = f"LBM_FILTER(usb, unconfigured, LBM_TX | LBM_USB_STANDARD) {{ {drop} }}"
    bench.load(elf(unconfigured), "usb/read-only-storage")
    bench.plug(Gadget())
    bench.wait_for("dmesg | grep 'set config'")
    assert "unconfigured" in bench.output("lbm devices")
