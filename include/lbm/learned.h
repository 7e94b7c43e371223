/* SPDX-License-Identifier: (LGPL-2.1 OR BSD-2-Clause) */
/* What the filters that `lbm learn` writes have in common. docs/learn.md is its manual. */
#ifndef LBM_LEARNED_H
#define LBM_LEARNED_H

#include <lbm_helpers.h>

/* Up to four codes of 16 bits as one number, for a switch. */
#define LBM_KEY(...) LBM_KEY_OF_FOUR(__VA_ARGS__, 0, 0, 0, 0)
#define LBM_KEY_OF_FOUR(a, b, c, d, ...) \
	((__u64)(a) << 48 | (__u64)(b) << 32 | (__u64)(c) << 16 | (__u64)(d))

/* The last step taken in each lane. After 0 any may come, as when a filter is loaded late. */
struct lbm_lanes {
	__u16 last[256];
};

static __always_inline __u16 *lbm_lane(struct lbm_lanes *lanes, __u8 number)
{
	return lanes ? &lanes->last[number] : NULL;
}

static __always_inline bool lbm_within(__u32 value, __u32 low, __u32 high)
{
	return value >= low && value <= high;
}

static __always_inline int lbm_allow_if(bool usual)
{
	return usual ? LBM_ALLOW : lbm_drop("a length or flag never seen");
}

/* Takes the step @number, unless its packet is dropped. */
static __always_inline int lbm_step(__u16 *last, __u16 number, bool usual, bool in_order)
{
	if (*last && !in_order)
		return lbm_drop("out of order");
	if (usual)
		*last = number;
	return lbm_allow_if(usual);
}

#endif
