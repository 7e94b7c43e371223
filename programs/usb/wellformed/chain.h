/* SPDX-License-Identifier: GPL-2.0 */
/* What a configuration and the BOS share: a header with a total, then descriptors. */
#pragma once

#include "common.h"

static __always_inline __u16 total_length(const struct __lbm_usb *ctx)
{
	return ctx->data[2] | ctx->data[3] << 8;
}

static __always_inline bool is_whole(const struct __lbm_usb *ctx)
{
	return ctx->data_length >= total_length(ctx);
}

/* The kernel sizes its buffer by a first read of the header, and parses a second. */
static problem check_header(const struct __lbm_usb *ctx, __u8 size, struct earlier_read *earlier)
{
	REQUIRE(ctx->data[0] >= size && has_all_of(ctx, size), "header is too short");
	if (ctx->data_length < 5)
		return NULL;
	REQUIRE(total_length(ctx) >= ctx->data[0], "total length is less than the header's");
	REQUIRE(has_all_of(ctx, total_length(ctx)), "reply is shorter than its total length");
	REQUIRE(ctx->data_length <= total_length(ctx), "reply is longer than its total length");
	if (!earlier)
		return NULL;
	REQUIRE(!earlier->has_header ||
			(earlier->total == total_length(ctx) && earlier->count == ctx->data[4]),
		"header changed since it was last read");
	earlier->has_header = true;
	earlier->total = total_length(ctx);
	earlier->count = ctx->data[4];
	return NULL;
}

/* Whether the descriptor lies within the total. The host may have asked for less. */
static __noinline problem check_link(const struct __lbm_usb *ctx,
				     const struct lbm_usb_descriptor *d, struct walk *walk)
{
	__u64 words[sizeof(d->bytes) / 8], digest = walk->digest;

	REQUIRE(d->bLength >= 2, "descriptor has a length below 2");
	REQUIRE(d->offset + d->bLength <= total_length(ctx),
		"descriptor overruns the total length");
	__builtin_memcpy(words, d->bytes, sizeof(words));
#pragma unroll
	for (__u32 i = 0; i < sizeof(words) / 8; i++) {
		digest = (digest ^ words[i]) * 0x9e3779b97f4a7c15;
		digest = digest << 29 | digest >> 35;
	}
	walk->digest = digest;
	return NULL;
}

static problem check_unchanged(struct earlier_read *earlier, const struct walk *walk)
{
	if (!earlier)
		return NULL;
	REQUIRE(!earlier->has_digest || earlier->digest == walk->digest,
		"descriptors changed since they were last read");
	earlier->has_digest = true;
	earlier->digest = walk->digest;
	return NULL;
}
