"""`lbm replay --kernel` and native replay agree on every frame of Bluetooth captures."""

import pytest

from support import lbm, parse_replay
from support.bt_capture import BT_CAPTURES, FORMATS, RX, TX, Capture, acl, l2cap
from support.bt_controller import ATT, SIGNALLING
from support.malformed_bt import ECHO, MTU, configured, twins_capture

# Bits of two digests of what a filter can see, each as a verdict of its own.
MIX = "#define MIX(value) *sum = (*sum ^ (value)) * 16777619 + (*sum >> 15)\n"
OF_BYTES = """
LBM_FILTER(bt, of_bytes, LBM_ALL)
{
    __u32 value = 0, *sum = &value;

    MIX(ctx->data_length); MIX(ctx->index); MIX(ctx->time); MIX(ctx->data[5]);
    MIX(ctx->hci.type); MIX(ctx->hci.len); MIX(ctx->hci.command.opcode); MIX(ctx->hci.event.evt);
    MIX(ctx->hci.event.status); MIX(ctx->hci.acl.flags); MIX(ctx->hci.sco.dlen);
    MIX(ctx->l2cap.cid); MIX(ctx->l2cap.sig.cmd.offset); MIX(ctx->l2cap.sig.cmd.code);
    MIX(ctx->l2cap.att.opcode); MIX(lbm_le16(ctx, ctx->data_length - 2));
    return value & 512;
}
"""
OF_HISTORY = """
LBM_FILTER(bt, of_history, LBM_ALL)
{
    __u32 *sum = lbm_state(ctx, __u32), i;

    if (!sum)
        return 0;
    MIX(ctx->direction); MIX(ctx->l2cap.psm); MIX(ctx->hci.conn.dst); MIX(ctx->hci.conn.role);
    MIX(ctx->l2cap.conn.src); MIX(ctx->l2cap.conn.type); MIX(ctx->hci.conn.encrypted);
    lbm_for(i, 0, ctx->data_length / 4 + 1)
        MIX(lbm_le32(ctx, 4 * i));
    return *sum & 512 ? lbm_drop("set") : 0;
}
"""


@pytest.fixture
def agreed(bench):
    def compare(capture, *filters):
        arguments = ["replay", "--json", capture, *filters]
        native = lbm(*arguments).stdout
        assert bench.run(["lbm", *arguments, "--kernel"]).stdout == native
        return parse_replay(native)

    bench.run("modprobe lbm_bt")
    return compare


@pytest.fixture
def digests(elf):
    return elf(MIX + OF_BYTES), elf(MIX + OF_HISTORY)


@pytest.mark.parametrize("path", BT_CAPTURES)
def test_real_captures(agreed, digests, path):
    _, totals = agreed(path, *digests, "bt/wellformed", "bt/blueborne")
    assert totals["dropped"] > 0


@pytest.mark.parametrize("format", [*FORMATS, "h4"])
def test_fragments_and_gaps(agreed, digests, scratch, format):
    capture = Capture()
    for n in range(1, 20):
        capture.frame(ATT, bytes(range(n)), RX)
        capture.connect()
        capture.frame(SIGNALLING, ECHO * n, TX, size=27)
        capture.add(acl(l2cap(0x40, bytes(range(n * 5)))), kept=70)
        capture.disconnect()
    _, totals = agreed(capture.save(scratch / "capture", format), *digests)
    assert 0 < totals["dropped"] < len(capture.packets)


def test_flawed_packets(agreed, scratch):
    capture, flawed = twins_capture()
    largest = capture.frame(SIGNALLING, configured(MTU * 16380), size=1000)
    drops, _ = agreed(capture.save(scratch / "capture"), "bt/wellformed", "bt/blueborne")
    assert list(drops) == [*flawed, largest]
