/* SPDX-License-Identifier: GPL-2.0 */
/* L2CAP signalling commands and configuration options: volume 3 part A, sections 4 and 5. */
#pragma once

#include "common.h"

#define SIGNAL_HEADER 4
#define LE_SIGNALLING_CID 5
#define MAX_LISTED_CHANNELS 5
#define OPTION_HINT 0x80
#define RESULT_UNKNOWN_OPTIONS 3

enum {
	CONFIGURATION_REQUEST = 0x04,
	CONFIGURATION_RESPONSE = 0x05,
	INFORMATION_RESPONSE = 0x0b,
	ENHANCED_CONNECTION_REQUEST = 0x17,
	ENHANCED_CONNECTION_RESPONSE = 0x18,
	RECONFIGURE_REQUEST = 0x19,
};

static const __u8 signal_sizes[] = {
	[0x01] = 2, /* Command Reject */
	[0x02] = 4, /* Connection Request */
	[0x03] = 8, /* Connection Response */
	[CONFIGURATION_REQUEST] = 4,
	[CONFIGURATION_RESPONSE] = 6,
	[0x06] = 4, /* Disconnection Request */
	[0x07] = 4, /* Disconnection Response */
	[0x0a] = 2, /* Information Request */
	[INFORMATION_RESPONSE] = 4,
	[0x12] = 8, /* Connection Parameter Update Request */
	[0x13] = 2, /* Connection Parameter Update Response */
	[0x14] = 10, /* LE Credit Based Connection Request */
	[0x15] = 10, /* LE Credit Based Connection Response */
	[0x16] = 4, /* Flow Control Credit Indication */
	[ENHANCED_CONNECTION_REQUEST] = 8,
	[ENHANCED_CONNECTION_RESPONSE] = 8,
	[RECONFIGURE_REQUEST] = 4,
	[0x1a] = 2, /* Reconfigure Response */
};

static const __u8 option_sizes[] = {
	[1] = 2, /* MTU */
	[2] = 2, /* flush timeout */
	[3] = 22, /* quality of service */
	[4] = 9, /* retransmission and flow control */
	[5] = 1, /* frame check sequence */
	[6] = 16, /* extended flow specification */
	[7] = 2, /* extended window size */
};

static const __u8 information_sizes[] = {
	[1] = 2, /* connectionless MTU */
	[2] = 4, /* extended features */
	[3] = 8, /* fixed channels */
};

/* Stacks name an option that they do not know by its type alone, or with a made-up value. */
static __noinline problem check_option(const struct lbm_bt_element *option, bool only_named)
{
	__u8 size = *ROW(option_sizes, option->type & ~OPTION_HINT);

	if (only_named && option->offset > option->end)
		return NULL;
	REQUIRE(!option->cut, "option overruns its command"); /* CVE-2026-64403 */
	REQUIRE(only_named || !size || option->length == size,
		"option has the wrong length for its type");
	return NULL;
}

static __always_inline problem check_options(const struct __lbm_bt *ctx, __u32 start, __u32 end,
					     bool only_named)
{
	lbm_bt_for_each_option(ctx, option, start, end) {
		problem found = check_option(&option, only_named);

		if (found)
			return found;
	}
	return NULL;
}

/* CVE-2026-31393. */
static __always_inline problem check_information(const struct __lbm_bt *ctx, __u32 data, __u32 size)
{
	bool failed = lbm_le16(ctx, data + 2);

	REQUIRE(failed || size >= *ROW(information_sizes, lbm_le16(ctx, data)),
		"information response is too short for its type");
	return NULL;
}

/* CVE-2026-31513. */
static __always_inline problem check_channel_list(__u32 size)
{
	REQUIRE(size % 2 == 0, "list of channels ends inside one");
	REQUIRE(size / 2 <= MAX_LISTED_CHANNELS, "command lists more than five channels");
	return NULL;
}

static __always_inline problem check_signal(const struct __lbm_bt *ctx)
{
	__u8 code = ctx->l2cap.sig.cmd.code;
	__u32 data = ctx->l2cap.sig.cmd.offset + SIGNAL_HEADER;
	__u32 rest = data + *ROW(signal_sizes, code), end = data + ctx->l2cap.sig.cmd.len;

	REQUIRE(data <= ctx->data_length, "frame ends inside a command's header");
	REQUIRE(end <= ctx->data_length, "command overruns its frame");
	if (end < ctx->data_length) {
		REQUIRE(ctx->l2cap.cid != LE_SIGNALLING_CID, "LE frame goes on after its command");
		REQUIRE(lbm_has(ctx, end, SIGNAL_HEADER), "frame ends inside a command's header");
	}
	REQUIRE(rest <= end, "command is too short for its code");
	switch (code) {
	case CONFIGURATION_REQUEST:
		return check_options(ctx, rest, end, false);
	case CONFIGURATION_RESPONSE:
		return check_options(ctx, rest, end,
				     lbm_le16(ctx, data + 4) == RESULT_UNKNOWN_OPTIONS);
	case INFORMATION_RESPONSE:
		return check_information(ctx, data, end - rest);
	case ENHANCED_CONNECTION_REQUEST:
	case ENHANCED_CONNECTION_RESPONSE:
	case RECONFIGURE_REQUEST:
		return check_channel_list(end - rest);
	default:
		return NULL;
	}
}
