#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""USB traffic by device, and the sizes of its transfers."""

import argparse
import contextlib
import time

from lbm import LBM, printable

PROGRAM = r"""
struct device { u16 bus, address, vendor, product; };
struct traffic { u64 transfers, received, sent; char name[32]; };

BPF_HASH(devices, struct device, struct traffic);
BPF_HISTOGRAM(sizes);

LBM_FILTER(usb, usbtop, LBM_RX)
{
	struct device device = { ctx->busnum, ctx->devnum, ctx->idVendor, ctx->idProduct };
	struct traffic none = {}, *traffic;

	if (!ctx->enumerated && ctx->setup_packet)
		return LBM_ALLOW;
	traffic = map_lookup_or_try_init(devices, &device, &none);
	if (!traffic)
		return LBM_ALLOW;
	if (!traffic->transfers++)
		lbm_copy_field(LBM_OFFSET(ctx, product), traffic->name, sizeof(traffic->name));
	if ((ctx->setup_packet ? ctx->bmRequestType : ctx->endpoint) & USB_DIR_IN)
		traffic->received += ctx->actual_length;
	else
		traffic->sent += ctx->actual_length;
	map_increment(sizes, bpf_log2l(ctx->actual_length));
	return LBM_ALLOW;
}
"""

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("capture", nargs="?", help="read this, with no root, instead of real devices")
arguments = parser.parse_args()

b = LBM(text=PROGRAM)
if arguments.capture:
    b.replay(arguments.capture)
else:
    b.attach()
    with contextlib.suppress(KeyboardInterrupt):
        print("Counting USB transfers... Hit Ctrl-C to end.", flush=True)
        while True:
            time.sleep(1)

print(f"{'DEVICE':8} {'ID':9} {'TRANSFERS':>9} {'BYTES IN':>10} {'BYTES OUT':>10}  PRODUCT")
for device, traffic in sorted(b["devices"].items(), key=lambda item: -item[1].transfers):
    print(
        f"{device.bus:03}:{device.address:03}  {device.vendor:04x}:{device.product:04x} "
        f"{traffic.transfers:9} {traffic.received:10} {traffic.sent:10}  {printable(traffic.name)}"
    )
print()
b["sizes"].print_log2_hist("bytes")
