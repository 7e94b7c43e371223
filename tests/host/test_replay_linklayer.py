"""Transfers that replay rebuilds from the packets on the wire."""

import base64
import json

import pytest

from lbm_vm.usb import descriptors as d
from lbm_vm.usb import recorded
from lbm_vm.usb.descriptors import Kind, Transfer
from lbm_vm.usb.device import Setup
from support import TREE, lbm, replay, run, shared
from support.pcap import write_pcap
from support.usb import DEVICE

OUT, IN, SETUP, PING, SPLIT = 0xE1, 0x69, 0x2D, 0xB4, 0x78
DATA0, DATA1, MDATA, ACK, NAK, NYET = 0xC3, 0x4B, 0x0F, 0xD2, 0x5A, 0x96
FULL = b"f" * 64
PIPES = [d.endpoint(address, Transfer.BULK, 64) for address in (0x81, 2)]
STREAM = d.endpoint(0x83, Transfer.ISOCHRONOUS, 512, 1)
CONFIGURATION = d.configuration(d.interface(0, (0xFF, 0, 0), *PIPES, STREAM))
each_capture = pytest.mark.parametrize("path", shared("captures/usb/linklayer-*"))


def with_crc(pid, value, bits, width, polynomial):
    crc = mask = (1 << width) - 1
    for bit in range(bits):
        crc = crc >> 1 ^ (polynomial if (crc ^ value >> bit) & 1 else 0)
    return bytes([pid]) + (value | (crc ^ mask) << bits).to_bytes((bits + width) // 8, "little")


def data(pid, payload):
    return with_crc(pid, int.from_bytes(payload, "little"), len(payload) * 8, 16, 0xA001)


def token(pid, endpoint):
    return with_crc(pid, 5 | endpoint << 7, 11, 5, 0x14)


def split(complete, transfer):
    return with_crc(SPLIT, 9 | complete << 7 | 1 << 8 | transfer << 17, 19, 5, 0x14)


def read(pid, payload):
    return [token(IN, 1), data(pid, payload), ACK]


def write(pid, payload, answer=ACK):
    return [token(OUT, 2), data(pid, payload), answer]


def request(*setup):
    return [token(SETUP, 0), data(DATA0, Setup(*setup).pack()), ACK]


DESCRIBED = [
    *request(0x80, 6, Kind.CONFIGURATION << 8, 0, 255),
    *(token(IN, 0), data(DATA1, CONFIGURATION), ACK),
]
CONFIGURED = [*DESCRIBED, *request(0, 9, 1, 0, 0), token(IN, 0), data(DATA1, b""), ACK]
DAMAGED = [token(IN, 1), data(DATA0, FULL)[:-2] + b"??"]
START, END = split(0, Transfer.BULK), split(1, Transfer.BULK)
PIECE = [split(1, Transfer.ISOCHRONOUS), token(IN, 3)]
# The packets, then the payloads that they make, and part of the note.
CASES = {
    "retried read": (
        [token(IN, 1), NAK, *read(DATA0, FULL) * 2, *read(DATA1, b"a") * 2],
        [FULL + b"a"],
        "until a short packet",
    ),
    "ping": (
        [*write(DATA0, b"a", NAK), token(PING, 2), ACK, *write(DATA0, b"a", NYET)],
        [b"a"],
        "",
    ),
    "split": (
        [START, *write(DATA0, b"a"), END, token(OUT, 2), NYET, END, token(OUT, 2), ACK],
        [b"a"],
        "",
    ),
    "pieces": ([*PIECE, data(MDATA, b"a"), *PIECE, data(DATA0, b"b")], [b"ab"], ""),
    "bad CRC, sent again": ([*DAMAGED, *read(DATA0, b"a")], [b"a"], "bad CRC"),
    "bad CRC, accepted": (
        [*DAMAGED, ACK, *read(DATA1, b"a"), *read(DATA0, b"b")],
        [b"b"],
        "bad CRC",
    ),
    "gap": ([*read(DATA1, b"a"), *read(DATA0, b"b")], [b"b"], "lacks a packet"),
    "too long": (
        [*(read(DATA0, FULL) + read(DATA1, FULL)) * 131073, *read(DATA0, b"a")],
        [],
        "limit of 16 MiB",
    ),
}


def packets_of(path):
    result = lbm("replay", "--packets", path)
    packets = list(map(json.loads, result.stdout.splitlines()))
    return [each | {"data": base64.b64decode(each["data"])} for each in packets], result.stderr


def rebuild(scratch, wire):
    frames = [(0, bytes([each]) if isinstance(each, int) else each) for each in wire]
    packets, notes = packets_of(write_pcap(scratch / "c.pcap", 295, frames))
    return [each for each in packets if each["endpoint"]], notes


@pytest.mark.parametrize("case", CASES)
def test_transactions_become_transfers(case, scratch):
    wire, payloads, note = CASES[case]
    packets, notes = rebuild(scratch, CONFIGURED + wire)
    assert [each["data"] for each in packets if each["data"]] == payloads
    assert note in notes if note else not notes
    if case in ("ping", "split"):
        assert packets[-1]["frame"] == len(CONFIGURED + wire)


def test_what_the_capture_lacks_is_said_once_and_skipped(scratch):
    reads = read(DATA0, b"a") + read(DATA1, b"b")
    packets, notes = rebuild(scratch, request(0x80, 6, 0x100, 0, len(DEVICE)) + reads)
    assert (packets, notes.count("lacks its type and packet size")) == ([], 1)
    packets, notes = rebuild(scratch, DESCRIBED + reads)
    assert [each["data"] for each in packets] == [b"", b"b"]
    assert "lacks the start" in notes


@each_capture
def test_real_transfers_are_at_wiresharks_frames(path):
    fields = ["-e", "frame.number", "-e", "usbll.data", "-e", "usb.idVendor"]
    table = run("tshark", "-r", path, "-Y", "usb", "-T", "fields", *fields).stdout
    packets = packets_of(path)[0]
    ours = {each["frame"]: each for each in packets}
    ours |= {each["frame"]: each for each in packets if each["data"]}
    assert table
    for frame, last_packet, vendor in (line.split("\t") for line in table.splitlines()):
        packet = ours[int(frame)]
        whole = base64.b64decode(packet.get("request", "")) + packet["data"]
        assert whole.hex().endswith(last_packet)
        if vendor:
            assert packet["data"][8:10] == int(vendor, 16).to_bytes(2, "little")


@each_capture
def test_real_devices_are_wellformed_and_playable(path):
    assert replay(path, "usb/wellformed")[0] == {}
    if "hub-split" not in path.name:
        assert recorded.from_capture(TREE.lbm, path).recording.is_playable()
