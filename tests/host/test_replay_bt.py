"""What replay makes of each Bluetooth capture format."""

import base64
import json

import pytest

from support import expecting, lbm, parse_replay, reasons, refusal, replay, run
from support.bt_capture import (
    BT_CAPTURES,
    CONTINUATION,
    FORMATS,
    HANDLE,
    RX,
    SECONDS,
    TX,
    Capture,
    acl,
    l2cap,
    reply,
    words,
)
from support.bt_controller import (
    ATT,
    ISO,
    LE_SIGNALLING,
    OURS,
    PEER,
    SCO,
    SIGNALLING,
    SMP,
    STRANGER,
    address,
    command,
    event,
    signal,
)

L2CAP_KINDS = {"signalling", "att", "smp", "data"}
ALLOW_ALL = "LBM_FILTER(bt, allow_all, LBM_ALL) { return LBM_ALLOW; }"
each_format = pytest.mark.parametrize("format", FORMATS)


def drop_when(condition, wants="LBM_ALL"):
    return f"LBM_FILTER(bt, condition, {wants}) {{ return {condition}; }}"


def packets_of(path):
    packets = [json.loads(line) for line in lbm("replay", "--packets", path).stdout.splitlines()]
    return [each | {"data": base64.b64decode(each["data"])} for each in packets]


@pytest.fixture
def frames(scratch):
    """The L2CAP frames that replay finds, by the number of their last fragment."""

    def find(capture, format="btmon"):
        packets = packets_of(capture.save(scratch / "capture", format))
        return {each["frame"]: each for each in packets if each["kind"] in L2CAP_KINDS}

    return find


@each_format
def test_fields(format, scratch, source):
    capture = Capture()
    capture.add(reply(0x1009, b"\0" + address(OURS)))
    capture.connect_le(role=1, peer_type=3)
    capture.frame(ATT, b"\x1b\1\2\3", TX, size=5)
    conditions = [
        f"ctx->l2cap.conn.dst == {PEER} && ctx->l2cap.conn.src == {OURS}",
        "ctx->l2cap.conn.exists && ctx->l2cap.conn.type == LBM_BT_LE_LINK",
        "ctx->l2cap.conn.role == 1 && ctx->l2cap.conn.dst_type == 1",
        "ctx->hci.conn.handle == 0x40 && ctx->hci.conn.key_type == 0xff",
        "!ctx->hci.conn.encrypted && !ctx->hci.conn.enc_key_size && !ctx->hci.type",
        "ctx->l2cap.cid == 4 && ctx->l2cap.len == 4 && ctx->l2cap.att.opcode == 0x1b",
        "ctx->data_length == 8 && ctx->data[7] == 3 && !ctx->data[8]",
        f"ctx->direction == LBM_TX && !ctx->index && ctx->time == {SECONDS * 10**9}",
    ]
    path = source(expecting("bt", "LBM_BT_L2CAP", conditions))
    drops, totals = replay(capture.save(scratch / "capture", format), path)
    assert drops == {}
    assert totals == {"packets": 1, "dropped": 0, "skipped": 3}


@each_format
def test_types_and_directions(format, scratch):
    kinds = {"command": command(0x0C03), "event": event(0xFF, b"a"), "acl": acl(b"\1")}
    if format != "android-bare":
        kinds["sco"] = bytes([SCO]) + words(HANDLE) + b"\1a"
    if format not in ("android-bare", "packetlogger"):
        kinds["iso"] = bytes([ISO]) + words(HANDLE, 1) + b"a"
    capture, expected = Capture(), []
    for kind, packet in kinds.items():
        for direction in {"command": [TX], "event": [RX]}.get(kind, [TX, RX]):
            capture.add(packet, direction)
            expected.append((kind, ["tx", "rx"][direction], packet[1:]))
    packets = packets_of(capture.save(scratch / "capture", format))
    assert [(each["kind"], each["direction"], each["data"]) for each in packets] == expected


@pytest.mark.parametrize("path", BT_CAPTURES)
def test_real_captures_read_as_in_wireshark(path):
    names = ["bthci_cmd.opcode", "bthci_evt.code", "bthci_acl.chandle", "btl2cap.cid"]
    names += ["btl2cap.length", "btl2cap.psm", "bthci_acl.src.bd_addr", "bthci_acl.dst.bd_addr"]
    fields = [word for name in ["frame.number", *names] for word in ("-e", name)]
    rows = run("tshark", "-r", path, "-T", "fields", "-E", "occurrence=f", *fields).stdout
    theirs = {int(number): row for number, *row in (r.split("\t") for r in rows.splitlines())}
    packets = packets_of(path)
    hci, joined = set(), set()
    for packet in packets:
        opcode, code, handle, cid, length, psm, sender, receiver = theirs[packet["frame"]]
        first = int.from_bytes(packet["data"][:2], "little")
        (joined if packet["kind"] in L2CAP_KINDS else hci).add(packet["frame"])
        if packet["kind"] == "command":
            assert first == int(opcode, 16)
        elif packet["kind"] == "event":
            assert first & 0xFF == int(code, 16)
        elif packet["kind"] == "acl":
            assert first & 0xFFF == int(handle, 16)
            peer = sender if packet["direction"] == "rx" else receiver
            if peer:
                assert (packet["conn"] or {"dst": 0})["dst"] == int(peer.replace(":", ""), 16)
        else:
            assert (packet["cid"], packet["data_length"]) == (int(cid, 16), int(length) + 4)
            assert packet["kind"] != "data" or packet["psm"] == int(psm or "0", 16)
    assert hci == {number for number, row in theirs.items() if any(row[:3])}
    assert joined == {number for number, row in theirs.items() if row[3]}


@each_format
def test_fragments_of_both_sides_and_two_links_are_kept_apart(format, frames):
    capture, lanes = Capture(), [(h, direction) for h in (1, 2) for direction in (TX, RX)]
    wholes = [l2cap(0x40, bytes([n]) * 6) for n in range(len(lanes))]
    for start, end in [(0, 1), (1, 3), (3, 10)]:
        for (handle, direction), whole in zip(lanes, wholes, strict=True):
            capture.add(acl(whole[start:end], CONTINUATION if start else 0, handle), direction)
    assert [each["data"] for each in frames(capture, format).values()] == wholes


def test_broken_fragments_are_treated_as_in_the_kernel(frames):
    capture, whole = Capture(), l2cap(0x40, b"abcd")
    capture.add(acl(whole[:5]))
    restarted = capture.add(acl(whole))
    trimmed = capture.add(acl(whole + b"excess"))
    capture.add(acl(whole[:5]))
    capture.add(acl(whole[5:] + b"excess", CONTINUATION))
    capture.add(acl(whole[5:], CONTINUATION))
    capture.add(acl(whole, flags=6))
    capture.add(acl(whole[:5]))
    capture.disconnect()
    capture.connect()
    capture.add(acl(whole[5:], CONTINUATION))
    found = {number: each["data"] for number, each in frames(capture).items()}
    assert found == {restarted: whole, trimmed: whole}


def test_a_frame_is_judged_on_each_command(scratch):
    capture = Capture()
    capture.frame(SIGNALLING, signal(8, b"ab") + signal(9, b"") + signal(8, b"c"))
    packets = packets_of(capture.save(scratch / "capture"))
    assert [each.get("command_offset") for each in packets] == [None, 4, 10, 14]


@pytest.mark.parametrize("asker", [TX, RX])
@pytest.mark.parametrize(
    ("cid", "code", "request_data", "accepted", "refused"),
    [
        (SIGNALLING, 0x02, (0x19, 0x41), (0x52, 0x41, 0, 0), (0x52, 0x41, 2, 0)),
        (LE_SIGNALLING, 0x14, (0x19, 0x41, 64, 64, 1), (0x52, 64, 64, 1, 0), (0x52, 0, 0, 0, 2)),
        (LE_SIGNALLING, 0x17, (0x19, 64, 64, 1, 0x52, 0x41), (64, 64, 1, 4, 0, 0x52), (0,) * 6),
    ],
    ids=["classic", "le", "enhanced"],
)
def test_channels_have_a_psm_while_open(frames, asker, cid, code, request_data, accepted, refused):
    capture, other, expected = Capture(), 1 - asker, {}

    def expect(psm):
        expected[capture.frame(0x52, b"", asker)] = psm
        expected[capture.frame(0x41, b"", other)] = psm
        expected[capture.frame(0x52, b"", other)] = 0

    capture.connect()
    for response, psm in [(refused, 0), (accepted, 0x19)]:
        capture.frame(cid, signal(code, words(*request_data)), asker)
        if cid == SIGNALLING:
            capture.frame(cid, signal(code + 1, words(0, 0x41, 1, 0)), other)
        capture.frame(cid, signal(code + 1, words(*response)), other)
        expect(psm)
    capture.frame(cid, signal(0x06, words(0x52, 0x41)), asker)
    capture.frame(cid, signal(0x07, words(0x52, 0x41)), other)
    expect(0)
    found = frames(capture)
    assert {number: found[number]["psm"] for number in expected} == expected


def test_a_classic_link_follows_its_events(frames):
    capture, expected = Capture(), {}

    def expect(**fields):
        expected[capture.frame(0x40, b"")] = fields

    capture.add(event(0x04, address(PEER) + b"\0\0\0\1"))
    capture.connect()
    expect(type=1, role=1, key_type=0xFF, encrypted=False, enc_key_size=0)
    capture.add(event(0x12, b"\0" + address(PEER) + b"\0"))
    capture.add(event(0x18, address(PEER) + bytes(range(16)) + b"\5"))
    capture.add(event(0x18, address(STRANGER) + bytes(range(16)) + b"\4"))
    capture.add(event(0x08, b"\6" + words(HANDLE) + b"\1"))
    expect(role=0, key_type=5, encrypted=False)
    capture.encrypt()
    capture.add(reply(0x1408, b"\0" + words(HANDLE) + b"\7"))
    capture.add(event(0x14, b"\0" + words(HANDLE) + b"\2\0\0"))
    expect(encrypted=True, enc_key_size=7, sec_level=3, mode=2)
    capture.disconnect()
    capture.connect(STRANGER)
    expect(dst=STRANGER, role=0, key_type=0xFF, encrypted=False, enc_key_size=0, mode=0)
    for number, frame in frames(capture).items():
        assert frame["conn"] == frame["conn"] | expected.pop(number)
    assert expected == {}


@pytest.mark.parametrize("subevent", [0x01, 0x0A, 0x29])
def test_an_le_link_follows_its_pairing(frames, subevent):
    capture = Capture()
    capture.connect_le(peer_type=1, subevent=subevent)
    capture.frame(SMP, bytes([1, 3, 0, 1, 16, 2, 2]), TX)
    capture.frame(SMP, bytes([2, 3, 0, 1, 9, 2, 2]))
    before = capture.frame(ATT, b"\2")
    capture.encrypt()
    capture.frame(SMP, b"\x09\0" + address(STRANGER))
    after = capture.frame(ATT, b"\2")
    found, names = frames(capture), ["encrypted", "enc_key_size", "dst", "dst_type"]
    assert [found[before]["conn"][name] for name in names] == [False, 0, PEER, 1]
    assert [found[after]["conn"][name] for name in names] == [True, 9, STRANGER, 0]


SECOND_FRAME = """LBM_FILTER(bt, second, LBM_BT_L2CAP) {
    __u32 *count = lbm_state(ctx, __u32);
    return count && ++*count == 2; }"""


def test_state_ends_with_its_connection(scratch, source):
    capture, expected = Capture(), []
    endings = [capture.disconnect, lambda: capture.add(reply(0x0C03, b"\0"))]
    for end in [*endings, lambda: capture.note(9), lambda: capture.note(1)]:
        for capture.index in (0, 1):
            capture.connect()
            capture.frame(0x40, b"")
        expected.append(capture.frame(0x40, b""))
        capture.index = 0
        end()
        capture.frame(0x40, b"")
    assert list(reasons(capture.save(scratch / "capture"), source(SECOND_FRAME))) == expected


@pytest.mark.parametrize("format", ["btmon", "monitor"])
def test_each_controller_has_its_own_address(frames, format):
    capture = Capture()
    for capture.index in (3, 4):
        capture.note(0, b"\0\0" + address(capture.index) + bytes(8))
    for capture.index in (3, 4):
        capture.connect()
        capture.frame(0x40, b"")
    found = frames(capture, format).values()
    assert [(each["index"], each["conn"]["src"]) for each in found] == [(3, 3), (4, 4)]


@pytest.fixture
def outcome(scratch, source):
    """The frames that a filter drops, how many are skipped, and what replay says is missing."""

    def judge(capture, text, format="btmon"):
        result = lbm("replay", "--json", capture.save(scratch / "capture", format), source(text))
        drops, totals = parse_replay(result.stdout)
        return list(drops), totals["skipped"], result.stderr

    return judge


@pytest.mark.parametrize(
    ("text", "dropped"),
    [
        (drop_when("ctx->l2cap.conn.dst != 1", "LBM_BT_DATA"), [4, 5]),
        (drop_when("ctx->l2cap.psm != 1", "LBM_BT_DATA"), [4, 5]),
        (SECOND_FRAME, [5]),
        ("int count;" + drop_when("++count > 1", "LBM_BT_DATA"), [4, 5]),
        (drop_when("lbm_u8(ctx, 4) == 'a'", "LBM_BT_DATA"), [1, 2, 4, 5]),
    ],
    ids=["connection", "psm", "state", "global", "payload"],
)
def test_a_missing_start_is_no_ground_for_a_drop(outcome, text, dropped):
    capture = Capture()
    capture.frame(0x40, b"a")
    capture.frame(0x40, b"a", handle=1)
    capture.connect()
    capture.frame(0x40, b"a")
    capture.frame(0x40, b"a")
    drops, skipped, said = outcome(capture, text)
    assert (drops, skipped) == (dropped, 1 if 1 in dropped else 3)
    assert said.count("lacks the start of a connection") == 1


@pytest.mark.parametrize(
    ("text", "dropped", "skipped"),
    [
        (drop_when("1", "LBM_RX"), [1], 5),
        (drop_when("1", "LBM_TX"), [2], 5),
        (drop_when("ctx->direction == LBM_RX"), [1], 4),
        (drop_when(f"ctx->l2cap.cid == {ATT}"), [3, 4], 0),
    ],
    ids=["rx", "tx", "field", "either"],
)
def test_a_missing_direction_is_no_ground_for_a_drop(outcome, text, dropped, skipped):
    capture = Capture()
    capture.connect_le()
    capture.add(command(0x1009))
    capture.frame(ATT, b"a", RX)
    capture.frame(ATT, b"a", TX)
    capture.frame(ATT, b"abcd", size=5)
    *found, said = outcome(capture, text, "h4")
    assert found == [dropped, skipped]
    assert said.count("lacks the direction") == 1


def test_a_missing_first_fragment_is_told_once(outcome):
    capture = Capture()
    capture.connect()
    for _ in range(2):
        capture.add(acl(l2cap(ATT, b"a"), CONTINUATION))
    whole = capture.frame(ATT, b"a")
    drops, _, said = outcome(capture, drop_when("1", "LBM_BT_L2CAP"))
    assert drops == [whole]
    assert said.count("lacks the first fragment") == 1


def test_a_missing_pairing_is_no_ground_for_a_drop(outcome):
    capture = Capture()
    capture.connect_le()
    plain = capture.frame(ATT, b"a")
    capture.encrypt()
    capture.frame(ATT, b"a")
    drops, _, said = outcome(capture, drop_when("ctx->l2cap.conn.enc_key_size < 16", "LBM_BT_ATT"))
    assert drops == [plain]
    assert "lacks the pairing" in said


@pytest.mark.parametrize("format", ["android", "btmon", "h4-directed", "monitor"])
def test_missing_bytes_are_no_ground_for_a_drop(outcome, format):
    capture, whole = Capture(), l2cap(0x40, b"a" * 60)
    capture.connect()
    capture.add(acl(whole[:30]), kept=20)
    cut = capture.add(acl(whole[30:], CONTINUATION))
    kept = capture.add(acl(whole))
    near = drop_when("ctx->data_length == 64 && lbm_u8(ctx, 15) == 'a'", "LBM_BT_DATA")
    assert outcome(capture, near, format)[0] == [cut, kept]
    far = drop_when("lbm_u8(ctx, 16) != 'b'", "LBM_BT_DATA")
    assert outcome(capture, far, format)[0] == [kept]


def too_many_connections(capture):
    for capture.index in range(2):
        for handle in range(2049):
            capture.connect(handle=handle)


def too_many_controllers(capture):
    for capture.index in range(257):
        capture.add(command(0x0C03))


def too_many_fragments(capture):
    for handle in range(300):
        capture.connect(handle=handle)
        capture.add(acl(words(0xFFFF, 0x40) + bytes(60000), handle=handle))


def too_many_channels(capture):
    capture.connect()
    for cid in range(0x40, 0x40 + 513):
        capture.frame(SIGNALLING, signal(0x02, words(1, cid)), TX)
        capture.frame(SIGNALLING, signal(0x03, words(cid, cid, 0, 0)))


@pytest.mark.parametrize(
    "fill", [too_many_connections, too_many_controllers, too_many_fragments, too_many_channels]
)
def test_limits(fill, scratch, source):
    capture = Capture()
    fill(capture)
    assert "the limit" in refusal("replay", capture.save(scratch / "capture"), source(ALLOW_ALL))
