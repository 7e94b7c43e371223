/* SPDX-License-Identifier: (LGPL-2.1 OR BSD-2-Clause) */
/* What compiled rules and their compiler must calculate alike. */
#ifndef LBM_RULES_ARITHMETIC_H
#define LBM_RULES_ARITHMETIC_H

#include <linux/types.h>

#define LBM_RULES_INLINE static inline __attribute__((always_inline))

/* Nothing traps, on any processor. */
LBM_RULES_INLINE __s64 lbm_rules_divide(__s64 left, __s64 right)
{
	__u64 dividend = left < 0 ? -(__u64)left : (__u64)left;
	__u64 divisor = right < 0 ? -(__u64)right : (__u64)right;
	__u64 quotient = divisor ? dividend / divisor : 0;

	return (__s64)((left ^ right) < 0 ? -quotient : quotient);
}

LBM_RULES_INLINE __s64 lbm_rules_remainder(__s64 left, __s64 right)
{
	return (__s64)((__u64)left - (__u64)lbm_rules_divide(left, right) * (__u64)right);
}

LBM_RULES_INLINE __u64 lbm_rules_mix(__u64 hash, __u64 value)
{
	return hash * 1099511628211 + value;
}

LBM_RULES_INLINE __u64 lbm_rules_hash_text(const char *text, __u32 size)
{
	__u64 hash = 0;

	for (__u32 i = 0; i < size && text[i]; i++)
		hash = lbm_rules_mix(hash, (__u8)text[i]);
	return hash;
}

/* One of 2 to the @bits, which is at least 1. */
LBM_RULES_INLINE __u32 lbm_rules_bucket(__u64 key, unsigned int bits)
{
	return key * 0x9e3779b97f4a7c15 >> (64 - bits);
}

#endif
