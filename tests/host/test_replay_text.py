"""Captures that are text: NCI lines, NXP's log lines and usbmon's events."""

import base64
import gzip
import json

import pytest

from support import ALLOW_ALL, expecting, lbm, parse_replay, reasons, refusal, replay, shared

NCI = "tx 20000101\nrx 400003001101\nrx 61060103\nrx 1200026162\n"
LOG = """\
--------- beginning of main
03-04 10:20:30.100  811  902 D NxpHal  : len = 3 > 600000
03-04 10:20:30.400  811  902 D NxpNciX : len =   4 > 20000101
03-04 10:20:30.650  811  903 D NxpNciR : len =   6 <= 400003001101
03-04 10:20:30.700  811  903 D NxpNciR : reader thread idle
03-04 10:20:31.000 D/NxpNciR (  811): len =   4 > 61060103
0:535:129 - NxpNciR:     len =   5 > 1200026162
"""
USBMON = """\
ffff8801 4095999000 S Ci:3:005:0 s 80 06 0100 0000 0012 18 <
ffff8801 4095999900 C Ci:3:005:0 0 18 = 12020002 00000040 09120300 00010000 0001
ffff8802 100 S Bo:3:005:2 -115 40 = 00010203 04050607 08090a0b 0c0d0e0f 10111213 14151617 18191a1b 1c1d1e1f
ffff8803 200 C Ii:3:005:1 -2:8 0
ffff8804 300 C Zi:3:005:3 0:1:77:0 2 0:0:1 0:4:2 8 = aa000000 bbcc0000
ffff8805 400 C Zi:3:005:3 0:1:78:0 6 0:0:1 0:1:1 0:2:1 0:3:1 0:4:1 6 = 00000000 0000
ffff8806 500 S Co:3:005:0 Z __ __ ____ ____ ____ 0
ffff8807 600 E Bo:3:005:2 -19 0
ffff8808 700 C Bi:006:01 0 2 = 0102
"""  # noqa: E501
SPELLINGS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "blank lines": lambda text: ("\n# a note\n" + text.replace("\n", "\n \n")).encode(),
    "spacing": lambda text: (" " + text.replace(" ", " \t").replace("\n", " \n")).encode(),
    "capitals": lambda text: text.upper().encode(),
    "no last newline": lambda text: text.rstrip().encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
}


@pytest.fixture
def saved(scratch):
    def save(content):
        (scratch / "capture").write_bytes(content.encode() if isinstance(content, str) else content)
        return scratch / "capture"

    return save


def packets(path):
    found = [json.loads(line) for line in lbm("replay", "--packets", path).stdout.splitlines()]
    return [each | {"data": base64.b64decode(each["data"])} for each in found]


def pick(found, *keys):
    return [tuple(each[key] for key in keys) for each in found]


@pytest.mark.parametrize("text", [NCI, LOG], ids=["lines", "log"])
def test_nci(saved, text):
    keys = ("frame", "direction", "len", "mt", "pbf", "gid", "oid", "conn_id", "data")
    assert pick(packets(saved(text)), *keys) == [
        (1, "tx", 4, 1, 0, 0, 0, 0, b"\x01"),
        (2, "rx", 6, 2, 0, 0, 0, 0, b"\x00\x11\x01"),
        (3, "rx", 4, 3, 0, 1, 6, 0, b"\x03"),
        (4, "rx", 5, 0, 1, 0, 0, 2, b"ab"),
    ]
    assert list(reasons(saved(text), "nfc/wellformed")) == [3]


def test_nci_context_and_helper(saved, source):
    walk = """static int sum(const struct __lbm_nfc *ctx) {
        int total = 0;
        lbm_nfc_for_each_tlv(ctx, tlv, 1) total += tlv.type * lbm_u8(ctx, tlv.offset);
        return total; }"""
    conditions = [
        "ctx->direction == LBM_TX && lbm_nfc_opcode(ctx) == 2",
        "ctx->nci.plen == 200 && ctx->data_length == 11",
        "ctx->data[10] == 9 && !ctx->data[11]",
        "sum(ctx) == 2 * 5 + 3 * 7",
    ]
    path = source(walk + expecting("nfc", "LBM_NFC_COMMAND", conditions))
    capture = saved("tx 2002c8 03 020105 03020700 040209\nrx 400200\ntx 20\n")
    assert replay(capture, path) == ({}, {"packets": 1, "dropped": 0, "skipped": 2})


def test_usbmon(saved):
    found = packets(saved(USBMON))
    assert pick(found, "frame", "busnum", "devnum", "endpoint", "status", "data_length") == [
        (1, 3, 5, 0, 0, 0),
        (2, 3, 5, 0, 0, 18),
        (3, 3, 5, 2, 0, 40),
        (4, 3, 5, 0x81, -2, 0),
        (5, 3, 5, 0x83, 0, 3),
        (9, 0, 6, 0x81, 0, 2),
    ]
    assert base64.b64decode(found[1]["request"]) == bytes.fromhex("8006000100001200")
    assert [each["data"] for each in found[2:5]] == [bytes(range(32)), b"", b"\xaa\xbb\xcc"]
    assert found[2]["time"] - found[1]["time"] == 200_000
    assert list(reasons(saved(USBMON), "usb/wellformed")) == [2]


@pytest.mark.parametrize("path", shared("captures/usb/*.txt"))
def test_real_usbmon(path, source):
    lines = [line for line in path.read_text().splitlines() if line]
    wanted = [line for line in lines if ":001:" not in line]
    assert replay(path, source(ALLOW_ALL))[1]["packets"] == len(wanted)
    assert reasons(path, source(ALLOW_ALL), "usb/wellformed") == {}


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("text", [NCI, LOG, USBMON], ids=["lines", "log", "usbmon"])
def test_spellings_read_the_same(saved, text, spelling):
    expected = packets(saved(text))
    assert packets(saved(SPELLINGS[spelling](text))) == expected


def test_missing_bytes_are_no_ground_for_a_drop(saved, source):
    tail = source("LBM_FILTER(usb, tail, LBM_TX) { return !lbm_u8(ctx, 35) && ctx->endpoint; }")
    cut_log = "NxpNciR: len = 6 > 400003001101\nNxpNciR: len = 9 > 6105060\n"
    for text, name in ((USBMON, tail), (cut_log, "nfc/wellformed")):
        result = lbm("replay", "--json", saved(text), name)
        assert parse_replay(result.stdout)[0] == {}
        assert "1 of the skipped frames lack" in result.stderr


def test_time_is_the_logs_or_is_refused(saved, source):
    first, second, third, _ = (each["time"] for each in packets(saved(LOG)))
    assert (second - first, third - first) == (250_000_000, 600_000_000)
    timed = source("LBM_FILTER(nfc, timed, LBM_ALL) { return !ctx->time; }")
    assert "gives no time for frame 1" in refusal("replay", saved(NCI), timed)


def test_writes_the_dropped_lines(saved, scratch):
    lbm("replay", saved(LOG), "nfc/wellformed", "-w", scratch / "out")
    assert (scratch / "out").read_text().splitlines() == [
        "# line 6: nfc_wellformed: notification is too short for its layout",
        LOG.splitlines()[5],
    ]
    assert list(reasons(scratch / "out", "nfc/wellformed")) == [1]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (NCI + "\nrx 400\n", "after frame 4 (line 6 is not tx or rx"),
        (NCI + "40000100\n", "line 5 is not tx or rx"),
        (NCI + "rx " + "00" * 40000, "line 5 is over the limit"),
        (NCI + "rx 00\0", "line 5 is not text"),
        (gzip.compress(NCI.encode())[:-4], "gzip data is cut"),
        (NCI.encode("utf-16"), "as a UTF-8 file"),
        (LOG + "NxpNciX: len = 3 > 20000101\n", "line 8 is not a length"),
        (USBMON + "ffff 1 S Bo:3:005:16 0 0\n", "line 10 is not a usbmon event"),
        (USBMON + "ffff 1 S Bo:3:005:1 0 4294967296 <\n", "line 10 is not a usbmon event"),
        (USBMON + "ffff 1 S Ci:3:005:0 s 80 06\n", "line 10 is not a usbmon event"),
    ],
    ids=range(10),
)
def test_bad_text(saved, content, message):
    assert message in refusal("replay", "--packets", saved(content))
