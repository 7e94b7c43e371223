/* SPDX-License-Identifier: (LGPL-2.1 OR BSD-2-Clause) */
/* What the C that rules compile to is written with. Stored ELFs use these names in replay. */
#ifndef LBM_RULES_RUNTIME_H
#define LBM_RULES_RUNTIME_H

#include <lbm/rules.h>
#include <lbm_helpers.h>

/* `lbm check` is what finds fault with a rule. */
#pragma clang diagnostic ignored "-Weverything"

#define LBM_RULES_NONE 0xffffffffU

/* What the verifier learnt of a field in one rule would multiply its paths through the next. */
#define LBM_RULES_REREAD() __asm__ volatile("" ::: "memory")
#define LBM_RULES_OPAQUE(variable) __asm__ volatile("" : "+r"(variable))

/* The table's address stays in a register, and the row is the load's offset. */
#define LBM_RULES_LOOK_UP(hit, table, row, byte)           \
	({                                                 \
		const __u8 *lbm_column = (table) + (byte); \
		LBM_RULES_OPAQUE(lbm_column);              \
		(hit) |= lbm_column[256 * (row)];          \
		LBM_RULES_OPAQUE(hit);                     \
	})

/* &array[index], with a check that the verifier can follow. */
#define LBM_RULES_AT(array, index)                              \
	({                                                      \
		__u64 lbm_at = (index);                         \
		LBM_RULES_OPAQUE(lbm_at);                       \
		if (lbm_at >= sizeof(array) / sizeof(*(array))) \
			lbm_at = 0;                             \
		LBM_RULES_OPAQUE(lbm_at);                       \
		&(array)[lbm_at];                               \
	})

/* A bucket's rows are from @start[0] to @start[1], in the order of their rules. */
#define LBM_RULES_SEARCH(rows, start, matches, best)                           \
	({                                                                     \
		const __u32 *lbm_start = (start);                              \
		__u32 lbm_row, lbm_best = (best);                              \
		if (lbm_start[0] != lbm_start[1])                              \
			lbm_for(lbm_row, lbm_start[0], lbm_start[1]) {         \
				__auto_type row = LBM_RULES_AT(rows, lbm_row); \
				if (row->rule >= lbm_best)                     \
					break;                                 \
				if (matches(ctx, row)) {                       \
					lbm_best = row->rule;                  \
					break;                                 \
				}                                              \
			}                                                      \
		lbm_best;                                                      \
	})

static __noinline __s64 lbm_rules_byte(__s64 offset)
{
	return (__u64)offset > 0xffffffff ? 0 : lbm_load_le(offset, 1);
}

#define lbm_rules_payload_has(from, to, bytes)                                      \
	({                                                                          \
		char lbm_bytes[] = bytes;                                           \
		(bool)lbm_find_payload(from, to, lbm_bytes, sizeof(lbm_bytes) - 1); \
	})

/* Text has signed characters. */
#define lbm_rules_element(element) (__s64)(sizeof(element) == 1 ? (__u8)(element) : (element))

struct lbm_rules_range {
	__s64 low, high;
};

/* A binary search with no branch, each of which would double the verifier's work. */
static __always_inline bool lbm_rules_in_ranges(__s64 value, const struct lbm_rules_range *ranges,
						__u64 count)
{
	__u64 at = 0;

#pragma unroll
	for (__u64 step = count / 2; step; step /= 2) {
		__s64 low = ranges[at + step].low, below = value - low;

		LBM_RULES_OPAQUE(below);
		below ^= (value ^ low) & (below ^ value);
		below >>= 63;
		LBM_RULES_OPAQUE(below);
		at |= ~below & step;
		LBM_RULES_OPAQUE(at);
		at &= count - 1 - (step - 1);
	}
	return ranges[at].low <= value && value <= ranges[at].high;
}

#define lbm_rules_in(value, ...)                                                                  \
	({                                                                                        \
		static const struct lbm_rules_range lbm_ranges[] = { __VA_ARGS__ };               \
		lbm_rules_in_ranges(value, lbm_ranges, sizeof(lbm_ranges) / sizeof(*lbm_ranges)); \
	})

#endif
