/* SPDX-License-Identifier: GPL-2.0 */
#pragma once

#include "../codes.h"

#include "../../require.h"

#define L2CAP_HEADER 4

/* A table's row, or its first, which is empty, for a code past its end. */
#define ROW(table, code)                                                    \
	({                                                                  \
		__u64 row = (code);                                         \
		barrier_var(row);                                           \
		&(table)[row < sizeof(table) / sizeof(*(table)) ? row : 0]; \
	})

/* Parameters of a fixed size. If @each is not 0, their last byte counts the items that follow. */
struct layout {
	__u8 fixed;
	__u8 each;
};

#define SIZE(bytes) { bytes, 0 }
#define LIST(fixed, each) { fixed, each }

static __always_inline bool holds(const struct __lbm_bt *ctx, __u32 offset, struct layout layout)
{
	__u32 items = offset + layout.fixed;

	return lbm_has(ctx, items, layout.each ? layout.each * lbm_u8(ctx, items - 1) : 0);
}
