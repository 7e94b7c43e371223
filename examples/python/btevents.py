#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Counts the events that Bluetooth controllers send."""

import argparse
import contextlib
import time

from lbm import LBM

PROGRAM = r"""
struct event { u16 controller; u8 code, subevent; };

BPF_HASH(counts, struct event);

LBM_FILTER(bt, btevents, LBM_RX | LBM_BT_EVENT)
{
	struct event event = { ctx->index, ctx->hci.event.evt, ctx->hci.event.subevent };

	map_increment(counts, event);
	return LBM_ALLOW;
}
"""
NAMES = {
    (0x03, 0): "Connection Complete",
    (0x04, 0): "Connection Request",
    (0x05, 0): "Disconnection Complete",
    (0x08, 0): "Encryption Change",
    (0x0E, 0): "Command Complete",
    (0x0F, 0): "Command Status",
    (0x13, 0): "Number Of Completed Packets",
    (0x3E, 0x01): "LE Connection Complete",
    (0x3E, 0x02): "LE Advertising Report",
    (0x3E, 0x0A): "LE Enhanced Connection Complete",
    (0x3E, 0x0D): "LE Extended Advertising Report",
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("capture", nargs="?", help="read this, with no root, instead of real devices")
arguments = parser.parse_args()

b = LBM(text=PROGRAM)
if arguments.capture:
    b.replay(arguments.capture)
else:
    b.attach()
    with contextlib.suppress(KeyboardInterrupt):
        print("Counting Bluetooth events... Hit Ctrl-C to end.", flush=True)
        while True:
            time.sleep(1)

print(f"{'HCI':3} {'EVENT':5} {'COUNT':>8}  NAME")
for event, count in sorted(b["counts"].items(), key=lambda item: (-item[1], bytes(item[0]))):
    code = f"{event.code:02x}.{event.subevent:02x}" if event.subevent else f"{event.code:02x}"
    print(
        f"{event.controller:<3} {code:5} {count:8}  {NAMES.get((event.code, event.subevent), '')}"
    )
