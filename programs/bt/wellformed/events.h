/* SPDX-License-Identifier: GPL-2.0 */
/* HCI events: volume 4 part E, section 7.7. */
#pragma once

#include "commands.h"

#define COMMAND_COMPLETE 0x0e
#define LE_ADVERTISING_REPORT 0x02
#define LE_EXTENDED_ADVERTISING_REPORT 0x0d
#define LE_PARAMETERS (EVENT_PARAMETERS + 1)

static const struct layout events[] = {
	[0x01] = SIZE(1), /* Inquiry Complete */
	[0x02] = LIST(1, 14), /* Inquiry Result */
	[0x03] = SIZE(11), /* Connection Complete */
	[0x04] = SIZE(10), /* Connection Request */
	[0x05] = SIZE(4), /* Disconnection Complete */
	[0x06] = SIZE(3), /* Authentication Complete */
	[0x07] = SIZE(255), /* Remote Name Request Complete */
	[0x08] = SIZE(4), /* Encryption Change */
	[0x09] = SIZE(3), /* Change Connection Link Key Complete */
	[0x0a] = SIZE(4), /* Link Key Type Changed */
	[0x0b] = SIZE(11), /* Read Remote Supported Features Complete */
	[0x0c] = SIZE(8), /* Read Remote Version Information Complete */
	[0x0d] = SIZE(21), /* QoS Setup Complete */
	[0x0e] = SIZE(3), /* Command Complete */
	[0x0f] = SIZE(4), /* Command Status */
	[0x10] = SIZE(1), /* Hardware Error */
	[0x11] = SIZE(2), /* Flush Occurred */
	[0x12] = SIZE(8), /* Role Change */
	[0x13] = LIST(1, 4), /* Number Of Completed Packets */
	[0x14] = SIZE(6), /* Mode Change */
	[0x15] = LIST(1, 22), /* Return Link Keys */
	[0x16] = SIZE(6), /* PIN Code Request */
	[0x17] = SIZE(6), /* Link Key Request */
	[0x18] = SIZE(23), /* Link Key Notification */
	[0x1a] = SIZE(1), /* Data Buffer Overflow */
	[0x1b] = SIZE(3), /* Max Slots Change */
	[0x1c] = SIZE(5), /* Read Clock Offset Complete */
	[0x1d] = SIZE(5), /* Connection Packet Type Changed */
	[0x1e] = SIZE(2), /* QoS Violation */
	[0x20] = SIZE(7), /* Page Scan Repetition Mode Change */
	[0x21] = SIZE(22), /* Flow Specification Complete */
	[0x22] = LIST(1, 14), /* Inquiry Result with RSSI */
	[0x23] = SIZE(13), /* Read Remote Extended Features Complete */
	[0x2c] = SIZE(17), /* Synchronous Connection Complete */
	[0x2d] = SIZE(9), /* Synchronous Connection Changed */
	[0x2e] = SIZE(11), /* Sniff Subrating */
	[0x2f] = LIST(1, 254), /* Extended Inquiry Result */
	[0x30] = SIZE(3), /* Encryption Key Refresh Complete */
	[0x31] = SIZE(6), /* IO Capability Request */
	[0x32] = SIZE(9), /* IO Capability Response */
	[0x33] = SIZE(10), /* User Confirmation Request */
	[0x34] = SIZE(6), /* User Passkey Request */
	[0x35] = SIZE(6), /* Remote OOB Data Request */
	[0x36] = SIZE(7), /* Simple Pairing Complete */
	[0x38] = SIZE(4), /* Link Supervision Timeout Changed */
	[0x39] = SIZE(2), /* Enhanced Flush Complete */
	[0x3b] = SIZE(10), /* User Passkey Notification */
	[0x3c] = SIZE(7), /* Keypress Notification */
	[0x3d] = SIZE(14), /* Remote Host Supported Features Notification */
	[0x3e] = SIZE(1), /* LE Meta */
	[0x48] = LIST(3, 6), /* Number Of Completed Data Blocks */
	[0x57] = SIZE(2), /* Authenticated Payload Timeout Expired */
	[0x59] = SIZE(5), /* Encryption Change, version 2 */
};

static const struct layout le_events[] = {
	[0x01] = SIZE(18), /* Connection Complete */
	[0x02] = SIZE(1), /* Advertising Report */
	[0x03] = SIZE(9), /* Connection Update Complete */
	[0x04] = SIZE(11), /* Read Remote Features Complete */
	[0x05] = SIZE(12), /* Long Term Key Request */
	[0x06] = SIZE(10), /* Remote Connection Parameter Request */
	[0x07] = SIZE(10), /* Data Length Change */
	[0x08] = SIZE(65), /* Read Local P-256 Public Key Complete */
	[0x09] = SIZE(33), /* Generate DHKey Complete */
	[0x0a] = SIZE(30), /* Enhanced Connection Complete */
	[0x0b] = LIST(1, 16), /* Directed Advertising Report */
	[0x0c] = SIZE(5), /* PHY Update Complete */
	[0x0d] = SIZE(1), /* Extended Advertising Report */
	[0x0e] = SIZE(15), /* Periodic Advertising Sync Established */
	[0x0f] = LIST(7, 1), /* Periodic Advertising Report */
	[0x10] = SIZE(2), /* Periodic Advertising Sync Lost */
	[0x12] = SIZE(5), /* Advertising Set Terminated */
	[0x13] = SIZE(8), /* Scan Request Received */
	[0x14] = SIZE(3), /* Channel Selection Algorithm */
	[0x18] = SIZE(19), /* Periodic Advertising Sync Transfer Received */
	[0x19] = SIZE(28), /* CIS Established */
	[0x1a] = SIZE(6), /* CIS Request */
	[0x1b] = LIST(18, 2), /* Create BIG Complete */
	[0x1c] = SIZE(2), /* Terminate BIG Complete */
	[0x1d] = LIST(14, 2), /* BIG Sync Established */
	[0x1e] = SIZE(2), /* BIG Sync Lost */
	[0x20] = SIZE(4), /* Path Loss Threshold */
	[0x21] = SIZE(8), /* Transmit Power Reporting */
	[0x22] = SIZE(19), /* BIGInfo Advertising Report */
	[0x23] = SIZE(11), /* Subrate Change */
	[0x29] = SIZE(33), /* Enhanced Connection Complete, version 2 */
};

/* Reports are a header that ends in a length, that much data, and a trailer. */
struct reports {
	__u32 next;
	__u8 header;
	__u8 trailer;
};

static __noinline bool pass_report(const struct __lbm_bt *ctx, struct reports *reports)
{
	__u32 data = reports->next + reports->header;

	reports->next = data + lbm_u8(ctx, data - 1) + reports->trailer;
	return reports->next <= ctx->data_length;
}

static __always_inline problem check_reports(const struct __lbm_bt *ctx, __u8 header, __u8 trailer)
{
	struct reports reports = { LE_PARAMETERS + 1, header, trailer };
	__u32 i;

	lbm_for(i, 0, lbm_u8(ctx, LE_PARAMETERS))
		REQUIRE(pass_report(ctx, &reports), "advertising report overruns its event");
	return NULL;
}

static __always_inline problem check_le_event(const struct __lbm_bt *ctx)
{
	__u8 subevent = ctx->hci.event.subevent;

	REQUIRE(holds(ctx, LE_PARAMETERS, *ROW(le_events, subevent)),
		"LE event is too short for its subevent");
	if (subevent == LE_ADVERTISING_REPORT)
		return check_reports(ctx, 9, 1);
	if (subevent == LE_EXTENDED_ADVERTISING_REPORT)
		return check_reports(ctx, 24, 0);
	return NULL;
}

static __always_inline problem check_event(const struct __lbm_bt *ctx)
{
	__u8 code = ctx->hci.event.evt;

	REQUIRE(ctx->hci.len >= EVENT_PARAMETERS, "event has no whole header");
	REQUIRE(ctx->hci.len == EVENT_PARAMETERS + (__u32)ctx->hci.event.plen,
		"event is not as long as it claims");
	REQUIRE(holds(ctx, EVENT_PARAMETERS, *ROW(events, code)),
		"event is too short for its code");
	if (code == COMMAND_COMPLETE)
		return check_reply(ctx);
	return code == LE_META ? check_le_event(ctx) : NULL;
}
