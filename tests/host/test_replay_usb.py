"""What replay makes of each USB capture format."""

import base64
import json

import pytest

from lbm_vm.usb import descriptors as d
from lbm_vm.usb.descriptors import Transfer
from support import ALLOW_ALL, DROP_ALL, USB_CAPTURES, expecting, lbm, reasons, replay, run
from support.usb import BULK, DEVICE, FORMATS, INTERRUPT, ISO, Capture

CONFIGURATION = d.configuration(
    d.interface(0, (8, 6, 0x50), d.endpoint(0x81, Transfer.BULK), d.endpoint(2, Transfer.BULK)),
    d.interface(4, (3, 1, 1), d.endpoint(0x83, Transfer.INTERRUPT)),
    d.interface(4, (3, 0, 2), d.endpoint(0x83, Transfer.INTERRUPT), setting=1),
)
each_format = pytest.mark.parametrize("format", FORMATS)


def enumerated():
    return Capture().enumerate(DEVICE, [CONFIGURATION], ["Maker", "Thïng", "S1"])


def drop_when(condition, wants="LBM_ALL"):
    return f"LBM_FILTER(usb, condition, {wants}) {{ return {condition}; }}"


@each_format
def test_fields(format, scratch, source):
    capture = enumerated()
    capture.transfer(INTERRUPT, 0x83, b"\1\2\3", asked=8)
    conditions = [
        "ctx->idVendor == 0x1209 && ctx->idProduct == 2 && ctx->bcdUSB == 0x200",
        'lbm_streq(ctx->manufacturer, "Maker") && lbm_streq(ctx->product, "Thïng")',
        'lbm_streq(ctx->serial, "S1") && ctx->enumerated',
        "ctx->busnum == 1 && ctx->devnum == 5 && ctx->endpoint == 0x83",
        "ctx->has_interface && ctx->bInterfaceNumber == 4 && ctx->bInterfaceProtocol == 1",
        "ctx->direction == LBM_RX && ctx->pipe == LBM_USB_PIPE_INTERRUPT && !ctx->status",
        "ctx->actual_length == 3 && ctx->data_length == 3",
        "ctx->data[2] == 3 && !ctx->data[3] && !ctx->data[63]",
        "!ctx->setup_packet && !ctx->wLength && !ctx->request[0]",
        "ctx->time == 1000000000000 && ctx->plugtime == 1000000",
    ]
    path = source(expecting("usb", "LBM_RX | LBM_USB_INTERRUPT", conditions))
    drops, totals = replay(capture.save(scratch / "c.pcap", format), path)
    assert drops == {}
    assert totals == {"packets": 1, "dropped": 0, "skipped": len(capture.events) - 1}


@each_format
def test_a_completion_has_its_submissions_setup_packet(format, scratch, source):
    capture = enumerated()
    frame = capture.control(0xA1, 1, 0x0302, 4, asked=7, status=-32)
    condition = (
        "ctx->bmRequestType == 0xa1 && ctx->bRequest == 1 && ctx->wValue == 0x302 && "
        "ctx->wIndex == 4 && ctx->wLength == 7 && ctx->request[3] == 3 && "
        "ctx->status == -EPIPE && ctx->bInterfaceClass == USB_CLASS_HID"
    )
    path = capture.save(scratch / "c.pcap", format)
    assert list(reasons(path, source(drop_when(condition)))) == [frame]


@each_format
def test_payload_is_whole_in_both_directions(format, scratch, source):
    capture, payload = enumerated(), bytes(5000) + b"\x12\x34\x56\x78"
    frames = [capture.transfer(BULK, 0x81, payload), capture.transfer(BULK, 2, payload)]
    frames.append(capture.control(0x40, 1, data=payload))
    capture.transfer(BULK, 0x81, payload[:-1])
    if format == "darwin":
        frames[1:] = [submission + 1 for submission in frames[1:]]
    path = source(drop_when("lbm_be32(ctx, 5000) == 0x12345678"))
    assert list(reasons(capture.save(scratch / "c.pcap", format), path)) == frames


@each_format
def test_isochronous_payload_leaves_out_the_gaps(format, scratch, source):
    capture = Capture()
    capture.transfer(ISO, 0x81, b"abXXXXXXcde", frames=[(0, 2), (4, 0), (8, 3)])
    conditions = [
        "ctx->data_length == 5 && ctx->number_of_packets == 3",
        "ctx->data[1] == 'b' && ctx->data[2] == 'c' && lbm_u8(ctx, 4) == 'e'",
        "({ struct lbm_usb_frame f; lbm_usb_get_frame(2, &f) && f.offset == 2 && f.length == 3; })",
        "({ struct lbm_usb_frame f; !lbm_usb_get_frame(3, &f); })",
    ]
    path = source(expecting("usb", "LBM_RX", conditions))
    drops, totals = replay(capture.save(scratch / "c.pcap", format), path)
    assert (drops, totals["packets"]) == ({}, 1)


def test_each_kind_reaches_only_filters_that_want_it(scratch, source):
    capture = Capture()
    frames = {
        "DESCRIPTOR": capture.descriptor(1, DEVICE),
        "OTHER_STANDARD": capture.control(0x80, 0, data=b"\0\0"),
        "CLASS": capture.control(0xA1, 6, data=b"x"),
        "VENDOR": capture.control(0xC0, 6, data=b"x"),
        "BULK": capture.transfer(BULK, 0x81, b"x"),
        "INTERRUPT": capture.transfer(INTERRUPT, 0x82, b"x"),
        "ISOCHRONOUS": capture.transfer(ISO, 0x83, b"x", frames=[(0, 1)]),
    }
    text = "".join(f"LBM_FILTER(usb, {k}, LBM_RX | LBM_USB_{k}) {{ return 1; }}" for k in frames)
    drops, _ = replay(capture.save(scratch / "c.pcap"), source(text))
    assert drops == {n: {"frame": n, "filter": kind, "reason": ""} for kind, n in frames.items()}


def test_knows_only_what_the_capture_has_shown(scratch, source):
    capture = Capture()
    capture.transfer(INTERRUPT, 0x83, b"early")
    capture.enumerate(DEVICE, [CONFIGURATION])
    keyboard = capture.transfer(INTERRUPT, 0x83, b"keyboard")
    capture.control(1, 11, value=1, index=4)
    capture.transfer(INTERRUPT, 0x83, b"mouse")
    path = source(drop_when("ctx->bInterfaceProtocol == 1", "LBM_RX | LBM_USB_INTERRUPT"))
    assert list(reasons(capture.save(scratch / "c.pcap"), path)) == [keyboard]


COUNTING = """
LBM_FILTER(usb, second, LBM_RX | LBM_USB_BULK)
{
    __u32 *seen = lbm_state(ctx, __u32);

    return seen && ++*seen == 2 && ctx->portnum == 3 && lbm_streq(ctx->devpath, "3");
}
"""


def test_state_survives_a_reset_and_ends_with_the_device(scratch, source):
    capture = Capture()

    def appear(plugged):
        capture.address = 1
        if plugged:
            capture.control(0x23, 1, value=16, index=3)
        capture.control(0x23, 3, value=4, index=3)
        capture.address = 0
        capture.control(0, 5, value=7)
        capture.address = 7
        return capture.transfer(BULK, 0x81, b"x")

    frames = [appear(plugged) for plugged in (True, False, True, False)]
    assert list(reasons(capture.save(scratch / "c.pcap"), source(COUNTING))) == frames[1::2]


def test_root_hubs_are_exempt(scratch, source):
    capture = Capture(address=1)
    capture.descriptor(1, DEVICE)
    capture.address = 2
    capture.descriptor(1, DEVICE)
    assert list(reasons(capture.save(scratch / "c.pcap"), source(DROP_ALL))) == [3, 4]


def test_bytes_that_the_capture_lacks_are_no_ground_for_a_drop(scratch, source):
    capture = Capture()
    short = capture.transfer(BULK, 0x81, b"\1" * 10)
    long = capture.transfer(BULK, 0x81, b"\1" * 200)
    path = capture.save(scratch / "c.pcap", snap=64 + 100)
    assert list(reasons(path, source(drop_when("lbm_u8(ctx, 5) == 1")))) == [short, long]
    result = lbm("replay", path, source(drop_when("lbm_u8(ctx, 150) == 0", "LBM_RX")))
    assert (
        result.stdout == f"frame {short}: dropped by condition\n1 packets, 1 dropped, 3 skipped\n"
    )
    assert "snapshot length" in result.stderr


@pytest.mark.parametrize("path", USB_CAPTURES)
def test_real_captures_read_as_in_wireshark(path, source):
    names = ["endpoint_address", "darwin.endpoint_address", "capdata", "idVendor"]
    fields = [word for name in names for word in ("-e", f"usb.{name}")]
    table = run("tshark", "-r", path, "-T", "fields", "-E", "occurrence=f", *fields).stdout
    rows = [line.split("\t") for line in table.splitlines()]
    _, totals = replay(path, source(ALLOW_ALL))
    assert totals["packets"] + totals["skipped"] == len(rows)

    packets = list(map(json.loads, lbm("replay", "--packets", path).stdout.splitlines()))
    assert len(packets) == totals["packets"]
    for packet in packets:
        endpoint, darwin_endpoint, data, vendor = rows[packet["frame"] - 1]
        payload = base64.b64decode(packet["data"])
        assert packet["endpoint"] & 0x0F == int(endpoint or darwin_endpoint, 16) & 0x0F
        if data and packet["pipe"] in (BULK, INTERRUPT) and packet["data_length"]:
            assert payload.hex() == data
        if vendor:
            assert payload[8:10] == int(vendor, 16).to_bytes(2, "little")


def test_hardly_a_frame_of_a_real_capture_goes_unjudged(source):
    """But for root hubs', and the extra stages that early USBPcap records."""
    paths = [each.values[0] for each in USB_CAPTURES if each.values[0]]
    if not paths:
        pytest.skip("no ../shared")
    everything = source(ALLOW_ALL)
    exempt = "(usb.urb_type && usb.device_address == 1) || usb.control_stage in {0, 2}"
    for path in paths:
        excused = len(run("tshark", "-r", path, "-Y", exempt).stdout.splitlines())
        assert replay(path, everything)[1]["skipped"] <= excused + 1, path.name
