"""Filters that change bytes, each when a packet starts with its letter, and what they should do."""

from support.usb import BULK, ISO, Capture

FILTERS = [
    """LBM_FILTER(usb, upper, LBM_CHANGES)
    {
        if (ctx->data[0] == 'u' || ctx->data[0] == 'b' || ctx->data[0] == 'c' ||
            ctx->data[0] == 'd')
            lbm_usb_change(ctx, 1, 0x20, 0);
        if (ctx->data[0] == 'l')
            lbm_usb_change(ctx, ctx->data_length - 1, 0xff, '$');
        if (ctx->data[0] == 's')
            lbm_usb_change(ctx, ctx->data_length, 0xff, '$');
        return LBM_ALLOW;
    }""",
    """LBM_FILTER(usb, odd, LBM_CHANGES)
    {
        if (ctx->data[0] == 'b' && lbm_u8(ctx, 1) == 'x')
            lbm_usb_change(ctx, 1, 0x01, 0xff);
        if (ctx->data[0] == 'c')
            lbm_usb_change(ctx, 1, 0x20, 0x20);
        return ctx->data[0] == 'd' && lbm_u8(ctx, 1) == 'x' ? lbm_drop("original") : LBM_ALLOW;
    }""",
    # The loader cannot tell whose function this is, so the kernel has to.
    """static __noinline void change(const struct __lbm_usb *ctx) { lbm_usb_change(ctx, 0, 1, 1); }
    LBM_FILTER(usb, undeclared, LBM_ALL)
    {
        if (ctx->data[0] == 'n')
            change(ctx);
        return LBM_ALLOW;
    }""",
]
MISUSE = "the filter misused a helper"
OUTCOMES = {
    b"ux.": b"uX",
    b"uX.": None,
    b"bx.": b"bY",
    b"cx.": "the filter's change conflicts with another",
    b"dx.": "original",
    b"nx.": "the filter changes bytes without LBM_CHANGES",
    b"sx.": MISUSE,
    b"l" * 64: b"l" * 63 + b"$",
    b"l" * 65: MISUSE,
    b"..": None,
}


def capture_and_outcomes():
    capture = Capture()
    expected = {
        capture.transfer(BULK, endpoint, data): outcome
        for endpoint in (0x02, 0x81)
        for data, outcome in OUTCOMES.items()
    }
    expected[capture.transfer(ISO, 0x04, b"ux", frames=[(0, 2)])] = MISUSE
    return capture, {frame: outcome for frame, outcome in expected.items() if outcome}
