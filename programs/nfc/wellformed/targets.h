/* SPDX-License-Identifier: GPL-2.0 */
/* The notifications that describe a tag or peer. Much of them is what it chose to say. */
#pragma once

#include "common.h"

#define SHORT_NOTIFICATION "notification is too short for its layout"

enum {
	A_POLL = 0x00,
	B_POLL = 0x01,
	F_POLL = 0x02,
	V_POLL = 0x06,
	A_LISTEN = 0x80,
	F_LISTEN = 0x82
};
enum { INTERFACE_NFCEE_DIRECT, INTERFACE_FRAME, INTERFACE_ISO_DEP, INTERFACE_NFC_DEP };

#define MODE_LISTENS 0x80
#define MAX_NFCID1 10
#define ATR_REQ_FIXED_SIZE 14
#define ATR_RES_FIXED_SIZE 15

/* Where the parameters of @mode that start at @start end, by their own lengths. */
static __always_inline __u32 after_technology(const struct __lbm_nfc *ctx, __u8 mode, __u32 start)
{
	switch (mode) {
	case A_POLL:
		return after_field(ctx, after_field(ctx, start + 2));
	case B_POLL:
	case F_LISTEN:
		return after_field(ctx, start);
	case F_POLL:
		return after_field(ctx, start + 1);
	case V_POLL:
		return start + 10;
	default:
		return start;
	}
}

/* Of the field at @offset. */
static __always_inline problem check_technology(const struct __lbm_nfc *ctx, __u8 mode,
						__u32 offset)
{
	if (!lbm_u8(ctx, offset))
		return NULL;
	REQUIRE(after_technology(ctx, mode, offset + 1) <= after_field(ctx, offset),
		"technology parameters overrun their field");
	REQUIRE(mode != A_POLL || lbm_u8(ctx, offset + 3) <= MAX_NFCID1, "NFCID1 is too long");
	return NULL;
}

/* Of the field at @offset. */
static problem check_activation(const struct __lbm_nfc *ctx, __u8 mode, __u32 offset)
{
	__u8 interface = lbm_u8(ctx, 1), size = lbm_u8(ctx, offset),
	     inner = lbm_u8(ctx, offset + 1);
	bool has_length = interface == INTERFACE_NFC_DEP ||
			  (interface == INTERFACE_ISO_DEP && mode != A_LISTEN);

	if (!size || !has_length)
		return NULL;
	REQUIRE(inner < size, "activation parameters overrun their field");
	REQUIRE(interface != INTERFACE_NFC_DEP ||
			inner >= (mode & MODE_LISTENS ? ATR_REQ_FIXED_SIZE : ATR_RES_FIXED_SIZE),
		"ATR is shorter than its fixed part");
	return NULL;
}

static problem check_discovered(const struct __lbm_nfc *ctx)
{
	REQUIRE(after_field(ctx, 3) + 1 <= ctx->nci.plen, SHORT_NOTIFICATION);
	return check_technology(ctx, lbm_u8(ctx, 2), 3);
}

static problem check_activated(const struct __lbm_nfc *ctx)
{
	__u32 activation = after_field(ctx, 6) + 3;
	__u8 mode = lbm_u8(ctx, 3);

	REQUIRE(ctx->nci.plen >= 7, SHORT_NOTIFICATION);
	/* The rest is then to be ignored. */
	if (lbm_u8(ctx, 1) == INTERFACE_NFCEE_DIRECT)
		return NULL;
	REQUIRE(after_field(ctx, activation) <= ctx->nci.plen, SHORT_NOTIFICATION);
	REQUIRE(lbm_u8(ctx, 4), "connection's packets can hold nothing");
	return check_technology(ctx, mode, 6) ?: check_activation(ctx, mode, activation);
}
