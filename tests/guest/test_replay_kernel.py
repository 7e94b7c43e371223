"""`lbm replay --kernel` and native replay agree on every frame."""

import re

import pytest

from lbm_vm.usb.descriptors import Kind
from support import ALLOW_ALL, TREE, USB_CAPTURES, helper_checks, lbm, parse_replay, replay
from support.malformed_usb import CASES, large_configuration
from support.usb import BULK, FORMATS, ISO, Capture

# Each bit of a digest of everything that a filter can see, as a verdict of its own.
DIGEST = """
static __noinline __u32 digest(const struct __lbm_usb *ctx)
{
    __u32 *sum = lbm_state(ctx, __u32), i;

    if (!sum)
        return 0;
#define MIX(value) *sum = (*sum ^ (value)) * 16777619 + (*sum >> 15)
    MIX(ctx->status); MIX(ctx->actual_length); MIX(ctx->transfer_buffer_length);
    MIX(ctx->transfer_flags); MIX(ctx->number_of_packets); MIX(ctx->interval); MIX(ctx->time);
    MIX(ctx->wValue); MIX(ctx->wIndex); MIX(ctx->request[1]); MIX(ctx->endpoint); MIX(ctx->pipe);
    MIX(ctx->idVendor); MIX(ctx->serial[1]); MIX(ctx->bInterfaceClass); MIX(ctx->direction);
    lbm_for(i, 0, ctx->data_length / 4 + 1)
        MIX(lbm_le32(ctx, 4 * i));
    return *sum;
}
LBM_FILTER(usb, bit0, LBM_ALL) { return digest(ctx) & 1; }
LBM_FILTER(usb, bit9, LBM_ALL) { return digest(ctx) & 512 ? lbm_drop("set") : 0; }
LBM_FILTER(usb, head, LBM_RX) { return (ctx->data[0] ^ ctx->data[11]) & 1; }
LBM_FILTER(usb, vendor, LBM_TX | LBM_USB_CONTROL) { return ctx->idVendor & 1; }
"""


def agreed(bench, capture, *filters):
    native = lbm("replay", "--json", capture, *filters).stdout
    assert bench.run(["lbm", "replay", "--json", "--kernel", capture, *filters]).stdout == native
    return parse_replay(native)


@pytest.mark.parametrize("path", USB_CAPTURES)
def test_real_captures(bench, elf, path):
    _, totals = agreed(bench, path, elf(DIGEST), "usb/wellformed")
    assert totals["dropped"] > 0


@pytest.mark.parametrize("format", FORMATS)
def test_frames_and_cut_payloads(bench, elf, scratch, format):
    capture = Capture()
    for n in range(1, 30):
        capture.transfer(ISO, 0x81, bytes(range(n, n + 60)), frames=[(0, n), (30, 30 - n)])
        capture.transfer(BULK, 2 | n % 2 << 7, bytes(range(n * 5)))
    _, totals = agreed(bench, capture.save(scratch / "c.pcap", format, snap=150), elf(DIGEST))
    assert 0 < totals["dropped"] < totals["packets"]


def test_flawed_descriptors(bench, scratch):
    capture = Capture()
    flawed = [*(case[1] for case in CASES.values()), large_configuration(b"\x03\x05\x81")]
    for capture.address, reply in enumerate(flawed, 2):
        capture.descriptor(Kind.CONFIGURATION, reply, asked=8192)
    drops, _ = agreed(bench, capture.save(scratch / "c.pcap"), "usb/wellformed")
    assert len(drops) == len(flawed)


def test_helpers_and_no_effect_on_the_running_policy(bench, elf, scratch):
    bench.load(elf(ALLOW_ALL))
    before = bench.status(), bench.filters()
    capture, expected = helper_checks.capture_and_reasons()
    path, built = capture.save(scratch / "c.pcap"), elf(helper_checks.SOURCE)
    if not TREE.release.startswith("6.12."):
        # Its verifier refuses to pass a helper NULL, so that no packet gets that far.
        assert "NULL" in bench.errors("lbm", "replay", "--kernel", path, built)
        for frame, drop in replay(path, built)[0].items():
            if drop["filter"] == "nowhere":
                del expected[frame]
        built = elf(re.sub(r"if \(ctx->endpoint == [567]\)", "if (0)", helper_checks.SOURCE))
    drops, _ = agreed(bench, path, built)
    assert {frame: drop["reason"] for frame, drop in drops.items()} == expected
    assert (bench.status(), bench.filters()) == before
