"""Filters that check lbm_helpers.h. Native replay and the kernel both run them."""

from support import expecting
from support.usb import BULK, DEVICE, Capture

PAYLOAD = bytes(range(1, 201))

PRELUDE = """
LBM_PARAM(char[8], name, "serial", "a string");
LBM_HASH(hash, __u32, __u64, 2);
LBM_LRU_HASH(recent, __u32, __u64, 64);
LBM_ARRAY(array, __u64, 2);
LBM_PERCPU_ARRAY(per_cpu, __u64, 1);
LBM_RINGBUF(ring, 4096);

#define KEY(n) (&(__u32){ n })
#define PUT(map, n, flags) bpf_map_update_elem(&map, KEY(n), &(__u64){ 10 * n }, flags)
#define HOLDS(map, n, value) ({ __u64 *v = bpf_map_lookup_elem(&map, KEY(n)); v && *v == value; })

static __noinline bool has_last_byte(const struct __lbm_usb *ctx)
{
    __u32 i;

    lbm_for(i, 0, ctx->data_length)
        if (lbm_u8(ctx, i) == 200)
            return i == 199;
    return false;
}
"""

CONDITIONS = [
    "lbm_u8(ctx, 0) == 1 && lbm_le16(ctx, 1) == 0x0302 && lbm_be16(ctx, 1) == 0x0203",
    "lbm_le32(ctx, 100) == 0x68676665 && lbm_be32(ctx, 100) == 0x65666768",
    "lbm_le32(ctx, 198) == 0xc8c7 && !lbm_u8(ctx, 200) && !lbm_le32(ctx, 0xffffffff)",
    "({ __u8 b[8] = { 9, 9, 9, 9 }; lbm_read(ctx, 198, b, 8) == 2 && b[1] == 200 && !b[2]; })",
    "lbm_has(ctx, 196, 4) && !lbm_has(ctx, 197, 4) && !lbm_has(ctx, 0xffffffff, 2)",
    "ctx->data[0] == 1 && ctx->data[63] == 64",
    "has_last_byte(ctx)",
    'lbm_streq(ctx->serial, "serial") && lbm_streq(ctx->serial, name)',
    '!lbm_streq(ctx->serial, "seria") && !lbm_streq(ctx->serial, "serial2")',
    '!lbm_streq(ctx->serial, "") && lbm_streq(ctx->driver, "")',
    'lbm_starts_with(ctx->serial, "ser") && !lbm_starts_with(ctx->serial, "serials")',
    "!lbm_streq(ctx->serial, ctx->product) && lbm_streq(ctx->product, ctx->manufacturer)",
    "lbm_time_ns(ctx) == 1002500000000 && lbm_usb_age_ms(ctx) == 2500",
    "!PUT(hash, 1, BPF_NOEXIST) && PUT(hash, 1, BPF_NOEXIST) == -EEXIST && HOLDS(hash, 1, 10)",
    "PUT(hash, 2, BPF_EXIST) == -ENOENT && !PUT(hash, 2, 0) && PUT(hash, 3, 0) == -E2BIG",
    "!bpf_map_delete_elem(&hash, KEY(1)) && bpf_map_delete_elem(&hash, KEY(1)) == -ENOENT",
    "!PUT(recent, 7, 0) && HOLDS(recent, 7, 70)",
    "HOLDS(array, 1, 0) && !PUT(array, 1, 0) && HOLDS(array, 1, 10)",
    "!bpf_map_lookup_elem(&array, KEY(2)) && PUT(array, 2, 0) == -E2BIG && HOLDS(per_cpu, 0, 0)",
    "!bpf_ringbuf_output(&ring, KEY(1), 4, 0)",
    "({ __u64 *s = lbm_state(ctx, __u64); s && !(*s)++ && (s = lbm_state(ctx, __u64)) && *s; })",
]

FAULTS = """
LBM_FILTER(usb, endless, LBM_TX | LBM_USB_BULK)
{
    __u32 i;

    lbm_for(i, 0, ctx->endpoint == 3 ? ~0U : 0) {}
    return LBM_ALLOW;
}

LBM_FILTER(usb, nowhere, LBM_TX | LBM_USB_BULK)
{
    if (ctx->endpoint == 5)
        lbm_usb_get_frame(0, NULL);
    if (ctx->endpoint == 6)
        lbm_usb_next_descriptor(NULL);
    if (ctx->endpoint == 7)
        lbm_read(ctx, 0, bpf_map_lookup_elem(&array, KEY(9)), 8);
    return LBM_ALLOW;
}

LBM_FILTER(usb, two_sizes, LBM_TX | LBM_USB_BULK)
{
    return ctx->endpoint == 4 && lbm_state(ctx, __u8) && lbm_state(ctx, __u64);
}
"""

SOURCE = PRELUDE + expecting("usb", "LBM_RX | LBM_USB_BULK", ["ctx->endpoint == 0x81", *CONDITIONS])
SOURCE += FAULTS


def capture_and_reasons():
    capture = Capture().enumerate(DEVICE, strings=["same", "same", "serial"])
    capture.time += 2.5
    capture.transfer(BULK, 0x81, PAYLOAD)
    reasons = {}
    for endpoint in range(3, 8):
        frame = capture.transfer(BULK, endpoint, b"x")
        fault = "spent its loop budget" if endpoint == 3 else "misused a helper"
        reasons |= {frame: f"the filter {fault}", frame + 1: "ctx->endpoint == 0x81"}
    return capture, reasons
