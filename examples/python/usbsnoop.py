#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""USB control requests as they complete, with the first bytes of each reply."""

import argparse
import contextlib
import errno

from lbm import LBM, EndOfCapture

PROGRAM = r"""
struct request {
	u64 time;
	s32 status;
	u16 bus, address, value, index, length, got;
	u8 type, request, reply[8];
};

BPF_RINGBUF_OUTPUT(requests, 64);

LBM_FILTER(usb, usbsnoop, LBM_RX | LBM_USB_CONTROL)
{
	struct request request = {
		ctx->time, ctx->status, ctx->busnum, ctx->devnum, ctx->wValue, ctx->wIndex,
		ctx->wLength, ctx->data_length, ctx->bmRequestType, ctx->bRequest,
	};

	lbm_read(ctx, 0, request.reply, sizeof(request.reply));
	map_ringbuf_output(requests, &request, sizeof(request), 0);
	return LBM_ALLOW;
}
"""
STANDARD = {
    0: "GET_STATUS",
    1: "CLEAR_FEATURE",
    3: "SET_FEATURE",
    5: "SET_ADDRESS",
    6: "GET_DESCRIPTOR",
    8: "GET_CONFIGURATION",
    9: "SET_CONFIGURATION",
    10: "GET_INTERFACE",
    11: "SET_INTERFACE",
}
TYPES = ("standard", "class", "vendor", "reserved")

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("capture", nargs="?", help="read this, with no root, instead of real devices")
arguments = parser.parse_args()
start = 0


def show(ctx: object, data: bytes, size: int) -> None:
    global start
    event = b["requests"].event(data)
    start = start or event.time
    kind = event.type >> 5 & 3
    name = (not kind and STANDARD.get(event.request)) or f"{TYPES[kind]} {event.request:#04x}"
    result = errno.errorcode.get(-event.status) or event.reply[: event.got].hex(" ") or "ok"
    print(
        f"{(event.time - start) / 1e9:<8.3f} {event.bus:03}:{event.address:03} {name:17} "
        f"{event.value:04x}  {event.index:04x}  {event.length:6} {result}",
        flush=True,
    )


b = LBM(text=PROGRAM)
b["requests"].open_ring_buffer(show)
if arguments.capture:
    b.replay(arguments.capture)
else:
    b.attach()

with contextlib.suppress(KeyboardInterrupt, EndOfCapture, BrokenPipeError):
    print("TIME(s)  DEVICE  REQUEST           VALUE INDEX LENGTH RESULT", flush=True)
    while True:
        b.ring_buffer_poll()
