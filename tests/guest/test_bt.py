"""lbm_bt, by what the controller and the stack's sockets received."""

import struct

import pytest

from support import expecting
from support.bench import eventually
from support.bt_controller import (
    ACL,
    ACL_BUFFERS,
    ISO,
    OURS,
    PEER,
    RAW,
    SCO,
    SIGNALLING,
    USER,
    event,
    signal,
)

DISALLOWED = 0x0C
READ_NAME, WRITE_CLASS = 0x0C14, 0x0C24
ECHO = 0x08


def drop_when(condition, wants):
    return f"LBM_FILTER(bt, condition, {wants}) {{ return {condition}; }}"


def echoes(controller, *texts):
    replies = controller.answers(SIGNALLING, b"".join(signal(ECHO, text) for text in texts))
    return [reply[4:] for reply in replies if reply[0] == ECHO + 1]


@pytest.mark.parametrize("channel", [RAW, USER])
def test_a_dropped_command_fails_and_the_queue_goes_on(bench, elf, controller, channel):
    if channel == RAW:
        controller.power_on()
    else:
        assert controller.manage(0x05, b"\0") == 0
    socket = controller.open("hci", controller.index, channel)
    bench.load(elf(drop_when("ctx->hci.command.ocf == 0x24 && ctx->data[3] == 7", "LBM_TX")))
    assert [socket.status_of(WRITE_CLASS, bytes([n, 0, 0])) for n in (7, 8, 7)] == [
        DISALLOWED,
        0,
        DISALLOWED,
    ]
    bench.unload()
    assert socket.status_of(WRITE_CLASS, b"\7\1\0") == 0
    assert controller.got(WRITE_CLASS)[-2:] == [b"\x08\0\0", b"\7\1\0"]
    assert b"\7\0\0" not in controller.got(WRITE_CLASS)
    assert "timeout" not in bench.log()


def test_a_dropped_answer_fails_its_command(bench, elf, controller):
    controller.power_on().sync()
    bench.load(elf(drop_when(f"ctx->hci.event.opcode == {READ_NAME}", "LBM_RX | LBM_BT_EVENT")))
    start = len(controller.raw.packets)
    assert controller.raw.status_of(READ_NAME) == DISALLOWED
    controller.sync()
    assert max(map(len, controller.raw.packets[start:])) < 248
    bench.unload()
    assert controller.raw.status_of(READ_NAME) == 0
    assert "timeout" not in bench.log()


@pytest.mark.parametrize("kind", [ACL, SCO, ISO])
def test_a_user_channels_data_is_judged_both_ways(bench, elf, controller, kind):
    assert controller.manage(0x05, b"\0") == 0
    socket = controller.open("hci", controller.index, USER)
    bench.load(
        elf(
            drop_when(
                "lbm_u8(ctx, ctx->hci.len - 1) == 'x'", "LBM_BT_ACL | LBM_BT_SCO | LBM_BT_ISO"
            )
        )
    )
    header = bytes([kind, 1, 0, 1]) + (b"" if kind == SCO else b"\0")
    header = header if kind != ACL else bytes([kind, 1, 0, 5, 0, 1, 0, 9, 0])
    for sender, receiver in ((socket, controller), (controller, socket)):
        sender.send(header + b"x")
        sender.send(header + b"y")
        eventually(lambda receiver=receiver: header + b"y" in receiver.packets)
        assert header + b"x" not in receiver.packets
    bench.unload()
    controller.send(header + b"x")
    eventually(lambda: header + b"x" in socket.packets)


@pytest.mark.parametrize(
    "text",
    [
        drop_when("lbm_u8(ctx, ctx->hci.len - 1) == 'x'", "LBM_TX | LBM_BT_ACL"),
        drop_when("lbm_u8(ctx, ctx->data_length - 1) == 'x'", "LBM_TX | LBM_BT_L2CAP"),
    ],
    ids=["hci", "l2cap"],
)
def test_dropped_data_leaks_no_credit(bench, elf, controller, text):
    controller.power_on().connect()
    bench.load(elf(text))
    for _ in range(2 * ACL_BUFFERS):
        assert echoes(controller, b"x") == []
    assert echoes(controller, b"y") == [b"y"]
    bench.unload()
    assert echoes(controller, b"x") == [b"x"]


def test_dropped_credit_events_leak_no_credit(bench, elf, controller):
    controller.power_on().connect()
    bench.load(elf(drop_when("ctx->hci.event.evt == 0x13", "LBM_BT_EVENT")))
    for _ in range(2 * ACL_BUFFERS):
        assert echoes(controller, b"y") == [b"y"]
    assert bench.filters()["condition"]["dropped"] >= 2 * ACL_BUFFERS


def test_no_signalling_command_hides_behind_another(bench, elf, controller):
    controller.power_on().connect()
    assert echoes(controller, b"a", b"bad") == [b"a", b"bad"]
    bench.load(elf(drop_when("ctx->l2cap.sig.cmd.len == 3", "LBM_RX | LBM_BT_SIGNALLING")))
    assert echoes(controller, b"a", b"bad") == []
    assert echoes(controller, b"a", b"good") == [b"a", b"good"]
    assert bench.filters()["condition"]["packets"] == 4


def test_frames_are_whole_and_know_their_protocol(bench, elf, controller):
    controller.power_on().connect()
    listener, cid = controller.open_channel()
    marked = "ctx->l2cap.psm == 0x1001 && ctx->l2cap.len == 300 && lbm_u8(ctx, 303) == 'x'"
    bench.load(elf(drop_when(marked, "LBM_BT_DATA")))
    bad, good = b"." * 299 + b"x", b"." * 300
    for data in (bad, good):
        controller.send_frame(cid, data)
        listener.send(data)
    eventually(lambda: listener.packets and (0x50, good) in controller.frames)
    assert listener.packets == [good]
    assert (0x50, bad) not in controller.frames
    bench.unload()
    controller.send_frame(cid, bad)
    listener.send(bad)
    eventually(lambda: bad in listener.packets and (0x50, bad) in controller.frames)


def test_an_le_channel_keeps_its_credits(bench, elf, controller):
    controller.power_on().connect_le()
    listener, cid = controller.open_le_channel(credits=1)
    bench.load(elf(drop_when("ctx->data[6] == 'x'", "LBM_BT_DATA")))
    for data in (b"x", b"x", b"y"):
        listener.send(data)
    eventually(lambda: (0x50, b"\1\0y") in controller.frames)
    assert (0x50, b"\1\0x") not in controller.frames
    (credit,) = controller.answers(cid, b"\1\0x")
    assert (credit[0], credit[4:]) == (0x16, struct.pack("<HH", cid, 1))
    assert listener.packets == []


@pytest.mark.parametrize("direction", ["LBM_RX", "LBM_TX"])
def test_a_gap_in_an_le_message_closes_its_channel(bench, elf, controller, direction):
    controller.power_on().connect_le()
    listener, cid = controller.open_le_channel(credits=10)
    bench.load(elf(drop_when("ctx->data[6] == 'x'", f"{direction} | LBM_BT_DATA")))
    if direction == "LBM_TX":
        listener.send(b"x" * 90 + b"." * 10)
    else:
        controller.send_frame(cid, b"\4\0x")
        controller.send_frame(cid, b"\1\0y")
    eventually(lambda: controller.signals(0x06))
    assert listener.packets == [data for to, data in controller.frames if to == 0x50] == []


def test_a_link_goes_on_without_the_size_of_its_key(bench, elf, controller):
    controller.power_on().connect()
    bench.load(elf(drop_when("ctx->hci.event.opcode == 0x1408", "LBM_RX | LBM_BT_EVENT")))
    controller.encrypt()
    assert bench.filters()["condition"]["dropped"] == 1
    assert echoes(controller, b"a") == [b"a"]


def test_a_refused_link_is_hung_up_on_a_user_channel(bench, elf, controller):
    assert controller.manage(0x05, b"\0") == 0
    socket = controller.open("hci", controller.index, USER)
    bench.load(elf(drop_when("ctx->hci.event.evt == 3", "LBM_RX | LBM_BT_EVENT")))
    controller.send(event(0x03, b"\0\x41\0" + bytes(6) + b"\1\0"))
    assert eventually(lambda: controller.got(0x0406)) == [b"\x41\0\5"]
    assert eventually(lambda: socket.packets)[0][:4] == b"\4\3\x0b\x0f"


def test_a_refused_le_link_fails_our_attempt_at_once(bench, elf, controller):
    controller.power_on()
    bench.load(elf(drop_when("ctx->hci.event.evt == 0x3e && ctx->data[2] == 1", "LBM_RX")))
    peer = PEER.to_bytes(6, "little")
    assert controller.manage(0x33, peer + b"\1\2") == 0  # connect whenever it is seen
    eventually(lambda: b"\1" in [each[:1] for each in controller.got(0x200C)])
    for attempt in (1, 2):
        seen = event(0x3E, b"\2\1\0\0" + peer + b"\0\0")
        eventually(lambda n=attempt, e=seen: controller.send(e) or len(controller.got(0x0406)) >= n)
    assert len(controller.got(0x200D)) >= 2


def test_fields(bench, elf, controller):
    controller.power_on().connect()
    controller.key_size = 11
    controller.encrypt()
    link = [
        f"C.exists && C.dst == {PEER} && C.src == {OURS} && C.handle == {controller.handle}",
        "C.type == LBM_BT_ACL_LINK && C.state == 1 && C.role == 1 && C.key_type == 0xff",
        "C.encrypted && C.enc_key_size == 11",
    ]
    kinds = {
        "LBM_RX | LBM_BT_ACL": [
            *(each.replace("C.", "ctx->hci.conn.") for each in link),
            f"ctx->index == {controller.index} && ctx->direction == LBM_RX && ctx->time",
            f"ctx->hci.acl.handle == {controller.handle} && ctx->hci.acl.flags == 2",
            "ctx->hci.type == 2 && ctx->hci.len == 14 && ctx->hci.acl.dlen == 10",
            "!ctx->l2cap.cid && !ctx->l2cap.conn.exists && !ctx->hci.event.evt",
        ],
        "LBM_RX | LBM_BT_SIGNALLING": [
            *(each.replace("C.", "ctx->l2cap.conn.") for each in link),
            "ctx->l2cap.cid == 1 && ctx->l2cap.len == 6 && ctx->data_length == 10",
            "ctx->l2cap.sig.cmd.code == 8 && ctx->l2cap.sig.cmd.id == 1",
            "ctx->l2cap.sig.cmd.len == 2 && ctx->l2cap.sig.cmd.offset == 4 && !ctx->hci.type",
        ],
    }
    bench.load(
        elf("\n".join(expecting("bt", *each, name=f"f{n}") for n, each in enumerate(kinds.items())))
    )
    replies = echoes(controller, b"hi")
    assert [(each["packets"], each["last_reason"]) for each in bench.filters().values()] == [
        (1, "")
    ] * 2
    assert replies == [b"hi"]


def test_state_is_per_connection_and_ends_with_it(bench, elf, controller):
    once = """({ __u8 *used = lbm_state(ctx, __u8);
        ctx->l2cap.sig.cmd.code == 8 && (!used || (*used)++); })"""
    controller.power_on()
    bench.load(elf(drop_when(once, "LBM_RX | LBM_BT_SIGNALLING")))
    for _ in range(2):
        controller.connect()
        assert [echoes(controller, b"a"), echoes(controller, b"b")] == [[b"a"], []]
        controller.disconnect()


def test_no_claimed_length_is_believed(bench, elf, controller):
    controller.power_on().connect()
    reader = """ctx->hci.conn.exists + ctx->l2cap.sig.cmd.len + ctx->hci.event.opcode
        + ctx->data[63] + lbm_le32(ctx, ctx->hci.acl.dlen) == 0x7fffffff
        || ctx->hci.event.plen == 0xff"""
    bench.load(elf(drop_when(reader, "LBM_RX")))
    for code in (0x03, 0x05, 0x0E, 0x0F, 0x13, 0x2C, 0x3E):
        for size in range(4):
            controller.send(event(code, b"\1" * 255)[: 3 + size])
    for frame in (b"", b"\x08", b"\x08\1\xff\xff", signal(ECHO, b"") + b"\x08\1\xff"):
        controller.send_frame(SIGNALLING, frame)
    assert echoes(controller, b"alive")[-1] == b"alive"
    assert bench.filters()["condition"]["dropped"] == 28


def test_a_usb_filter_may_not_call_a_bluetooth_helper(bench, elf):
    bench.run("modprobe lbm_bt")
    text = "LBM_FILTER(%s, f, LBM_ALL) { struct lbm_bt_element e = {}; return lbm_bt_next_ad(&e); }"
    assert "no helper of its subsystem" in bench.errors("lbm", "load", elf(text % "usb"))
    bench.load(elf(text % "bt"))


def test_lbm_bt_unloads_while_usb_filtering_goes_on(bench, elf, controller):
    gadget = bench.plug_gadget()
    controller.power_on().connect()
    usb = elf("LBM_FILTER(usb, no_bulk, LBM_USB_BULK) { return LBM_DROP; }")
    bench.load(usb, elf(drop_when("!!lbm_state(ctx, __u8)", "LBM_BT_SIGNALLING")))
    assert echoes(controller, b"a") == []
    bench.run("lbm unload condition && rmmod lbm_bt")
    assert echoes(controller, b"a") == [b"a"]
    assert bench.transfer(gadget.node, "bulk", 2, b"x").status < 0
    assert gadget.got(2) == []
