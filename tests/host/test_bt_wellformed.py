import random

import pytest

from support import reasons, replay
from support.bt_capture import BT_CAPTURES, TX, Capture, reply
from support.bt_controller import SIGNALLING, command, event, signal
from support.malformed_bt import ECHO, MTU, classic, configured, twins_capture

# Code and least size, from the tables in Linux 6.12's net/bluetooth/hci_event.c.
EVENTS = """
    01:1 02:1 03:11 04:10 05:4 06:3 07:255 08:4 09:3 0b:11 0f:4 10:1 12:8 13:1 14:6 16:6 17:6
    18:23 1c:5 1d:5 20:7 22:1 23:13 2c:17 2f:1 30:3 31:6 32:9 33:10 34:6 35:6 36:7 3b:10 3c:7
    3d:14
"""
LE_EVENTS = """
    01:18 02:1 03:9 04:11 05:12 06:10 0a:30 0b:1 0c:5 0d:1 0e:15 0f:7 12:5 19:28 1a:6 1b:18
    1d:14 22:19
"""
REPLIES = """
    0402:1 0403:1 0404:1 040d:7 040e:7 041a:1 042c:7 042d:7 042e:7 042f:7 0809:4 080c:5 080d:3
    080e:3 080f:1 0c03:1 0c05:1 0c0d:5 0c12:3 0c13:1 0c14:249 0c1a:1 0c1b:5 0c1c:1 0c20:1 0c22:1
    0c23:4 0c24:1 0c25:3 0c26:1 0c2d:4 0c38:2 0c46:2 0c47:1 0c56:1 0c57:33 0c58:2 0c5a:2 0c5b:1
    0c6d:1 0c7a:1 0c7b:5 0c7c:3 0c7d:65 1001:9 1002:65 1003:9 1004:11 1005:8 1009:7 100c:3
    1405:4 1407:9 1408:4 1804:1 2002:4 2003:9 2005:1 2006:1 2007:2 200a:1 200b:1 200c:1 200f:2
    2010:1 2011:1 2012:1 201c:9 2023:5 2024:1 2027:1 2028:1 2029:1 202a:2 202d:1 202f:9 2031:1
    2035:1 2039:1 203b:2 203c:1 203d:1 203e:1 2040:1 2041:1 2042:1 204b:3 204e:1 2060:7 2062:3
    206e:3
"""


@pytest.fixture
def judge(scratch):
    return lambda capture, pack="bt/wellformed": reasons(capture.save(scratch / "capture"), pack)


@pytest.mark.parametrize("path", BT_CAPTURES)
def test_drops_nothing_in_real_captures(path):
    drops, totals = replay(path, "bt/wellformed", "bt/blueborne")
    assert totals["packets"] > 0
    assert drops == {}


def test_tells_each_flaw_from_its_sound_twin(judge):
    capture, expected = twins_capture()
    found = judge(capture)
    assert found.keys() == expected.keys()
    assert [name for frame, (name, reason) in expected.items() if reason not in found[frame]] == []


@pytest.mark.parametrize(
    ("table", "build"),
    [
        (EVENTS, event),
        (LE_EVENTS, lambda code, data: event(0x3E, bytes([code]) + data)),
        (REPLIES, reply),
    ],
    ids=["events", "le", "replies"],
)
def test_least_sizes_are_the_kernels(judge, table, build):
    capture, short = Capture(), []
    for row in table.split():
        code, size = row.split(":")
        capture.add(build(int(code, 16), bytes(int(size))))
        short.append(capture.add(build(int(code, 16), bytes(int(size) - 1))))
    assert list(judge(capture)) == short


def test_allows_what_it_does_not_know(judge):
    capture = Capture()
    capture.connect()
    for code in (0x00, 0x5A, 0xFE, 0xFF):
        capture.add(event(code, b""))
        capture.add(event(0x3E, bytes([code])))
        capture.add(classic(signal(code, b"")))
    for opcode in (0x07FF, 0x23FF, 0x1C01, 0xFC01):
        capture.add(command(opcode))
        capture.add(reply(opcode, b"\0"))
    capture.add(event(0x10, bytes(200)))
    capture.add(command(0x0C03, b"more"))
    capture.add(classic(ECHO, signal(0x09, b"")), TX)
    capture.frame(0x40, b"")
    capture.frame(0x40, bytes(300), size=1)
    assert judge(capture) == {}


def test_judges_what_is_sent_too(judge):
    capture = Capture()
    frame = capture.add(classic(signal(0x02, b"\1")), TX)
    assert list(judge(capture)) == [frame]


def test_reaches_the_end_of_the_largest_frames(judge):
    capture = Capture()
    capture.connect()
    expected = []
    for many, last in [(ECHO * 16380, signal(0x0A, b"\1\0")), (b"", configured(MTU * 16380))]:
        capture.frame(SIGNALLING, many + last, size=1000)
        flawed = signal(last[0], last[4:-1])
        expected.append(capture.frame(SIGNALLING, many + flawed, size=1000))
    assert list(judge(capture)) == expected


def test_whatever_passes_is_a_whole_chain_of_commands(judge):
    generator, capture, frames = random.Random(1), Capture(), {}
    for _ in range(2000):
        data = bytearray(ECHO + configured(MTU * 2) + signal(0x08, b"abc"))
        data[generator.randrange(len(data))] = generator.randrange(20)
        frames[capture.frame(SIGNALLING, data)] = data
    dropped = judge(capture)
    assert 0 < len(dropped) < len(frames)
    for frame in frames.keys() - dropped.keys():
        data, end = frames[frame], 0
        while end < len(data):
            end += 4 + int.from_bytes(data[end + 2 : end + 4], "little")
        assert end == len(data)


def test_blueborne_in_any_command_of_a_frame(judge):
    capture, expected = Capture(), []
    fits, overflows = configured(MTU * 16, result=4), configured(MTU * 16 + b"\0", result=4)
    for before, after in [(b"", b""), (ECHO, b""), (fits + ECHO, ECHO)]:
        capture.frame(SIGNALLING, before + fits + after, size=27)
        expected.append(capture.frame(SIGNALLING, before + overflows + after, size=27))
    capture.frame(SIGNALLING, signal(0x08, overflows))
    capture.frame(0x40, overflows)
    assert list(judge(capture, "bt/blueborne")) == expected
