/* SPDX-License-Identifier: GPL-2.0 */
/* HCI data packets: volume 4 part E, section 5.4. */
#pragma once

#include "common.h"

#define ACL_HEADER 4
#define SCO_HEADER 3
#define ISO_HEADER 4
#define BOUNDARY 0x3
#define ACL_CONTINUATION 0x1
#define ISO_FIRST 0x0
#define ISO_WHOLE 0x2
#define ISO_HAS_TIME 0x4
#define ISO_SDU_LENGTH 0x0fff

static __always_inline problem check_acl(const struct __lbm_bt *ctx)
{
	__u32 length = ctx->hci.acl.dlen;

	REQUIRE(ctx->hci.len >= ACL_HEADER, "ACL packet has no whole header"); /* CVE-2024-56590 */
	REQUIRE(ctx->hci.len == ACL_HEADER + length, "ACL packet is not as long as it claims");
	/* Linux trims the excess, so the L2CAP frame does not show it. */
	REQUIRE((ctx->hci.acl.flags & BOUNDARY) == ACL_CONTINUATION ||
			length <= L2CAP_HEADER + (__u32)lbm_le16(ctx, ACL_HEADER),
		"ACL packet is longer than the frame that it starts");
	return NULL;
}

static __always_inline problem check_sco(const struct __lbm_bt *ctx)
{
	REQUIRE(ctx->hci.len >= SCO_HEADER, "SCO packet has no whole header");
	REQUIRE(ctx->hci.len == SCO_HEADER + (__u32)ctx->hci.sco.dlen,
		"SCO packet is not as long as it claims");
	return NULL;
}

/* An SDU starts with an optional time stamp, a sequence number and its length. */
static __always_inline problem check_iso(const struct __lbm_bt *ctx)
{
	__u32 boundary = ctx->hci.iso.flags & BOUNDARY;
	__u32 sdu = ISO_HEADER + (ctx->hci.iso.flags & ISO_HAS_TIME ? 8 : 4);

	REQUIRE(ctx->hci.len >= ISO_HEADER, "ISO packet has no whole header");
	REQUIRE(ctx->hci.len == ISO_HEADER + (__u32)ctx->hci.iso.dlen,
		"ISO packet is not as long as it claims");
	if (boundary != ISO_FIRST && boundary != ISO_WHOLE)
		return NULL;
	REQUIRE(ctx->hci.len >= sdu, "ISO packet has no whole SDU header");
	REQUIRE(boundary == ISO_FIRST || lbm_has(ctx, sdu, lbm_le16(ctx, sdu - 2) & ISO_SDU_LENGTH),
		"ISO packet is shorter than its SDU");
	return NULL;
}
