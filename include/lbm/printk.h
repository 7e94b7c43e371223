/* SPDX-License-Identifier: (LGPL-2.1 OR BSD-2-Clause) */
/*
 * lbm_printk("format", ...), with up to 8 integers and strings.
 *
 * The filter itself copies each argument, under the verifier's eye. The helper
 * gets no address, so no format can make it read memory.
 */
#ifndef LBM_PRINTK_H
#define LBM_PRINTK_H

#include <lbm/abi.h>

#ifndef __bpf__
/* For a native host: sends each line to @handler, or with NULL to standard error again. */
void lbm_on_printk(void (*handler)(const char *line, void *data), void *data);
#endif

static __always_inline void lbm_pack_number(__u64 *slot, __u64 number, __u32 size)
{
	slot[0] = LBM_PRINT_NUMBER;
	slot[1] = number;
}

static __always_inline void lbm_pack_array(__u64 *slot, const volatile char *text, __u32 size)
{
	slot[0] = size;
	for (__u32 i = 0; i < size; i++)
		((volatile char *)&slot[1])[i] = text[i];
}

static __always_inline void lbm_pack_pointer(__u64 *slot, const volatile char *text, __u32 size)
{
	slot[0] = size;
	for (__u32 i = 0; i < size && text[i]; i++)
		((volatile char *)&slot[1])[i] = text[i];
}

#define LBM_IF_TEXT(value, text, number)     \
	_Generic((value),                    \
		char *: text,                \
		const char *: text,          \
		volatile char *: text,       \
		const volatile char *: text, \
		default: number)
#define LBM_IS_POINTER(value)                                                   \
	__builtin_types_compatible_p(__typeof__(LBM_IF_TEXT(value, value, "")), \
				     __typeof__(&LBM_IF_TEXT(value, value, "")[0]))
#define LBM_PRINTED_SIZE(value)                                                            \
	(LBM_IS_POINTER(value) || sizeof(LBM_IF_TEXT(value, value, 0)) > LBM_MAX_PRINTED ? \
		 LBM_MAX_PRINTED :                                                         \
		 sizeof(LBM_IF_TEXT(value, value, 0)))
#define LBM_PRINTED_WORDS(value) (1 + (LBM_PRINTED_SIZE(value) + 7) / 8)

#define LBM_COUNT_WORDS(value) +LBM_PRINTED_WORDS(value)
#define LBM_PACK(value)                                                            \
	LBM_IF_TEXT(value,                                                         \
		    __builtin_choose_expr(LBM_IS_POINTER(value), lbm_pack_pointer, \
					  lbm_pack_array),                         \
		    lbm_pack_number)                                               \
	(lbm_slot, value, LBM_PRINTED_SIZE(value));                                \
	lbm_slot += LBM_PRINTED_WORDS(value);

#define LBM_EACH_0(each)
#define LBM_EACH_1(each, first) each(first)
#define LBM_EACH_2(each, first, ...) each(first) LBM_EACH_1(each, __VA_ARGS__)
#define LBM_EACH_3(each, first, ...) each(first) LBM_EACH_2(each, __VA_ARGS__)
#define LBM_EACH_4(each, first, ...) each(first) LBM_EACH_3(each, __VA_ARGS__)
#define LBM_EACH_5(each, first, ...) each(first) LBM_EACH_4(each, __VA_ARGS__)
#define LBM_EACH_6(each, first, ...) each(first) LBM_EACH_5(each, __VA_ARGS__)
#define LBM_EACH_7(each, first, ...) each(first) LBM_EACH_6(each, __VA_ARGS__)
#define LBM_EACH_8(each, first, ...) each(first) LBM_EACH_7(each, __VA_ARGS__)
#define LBM_PICK_EACH(_, a, b, c, d, e, f, g, h, count, ...) LBM_EACH_##count
#define LBM_EACH(each, ...) \
	LBM_PICK_EACH(_, ##__VA_ARGS__, 8, 7, 6, 5, 4, 3, 2, 1, 0)(each, ##__VA_ARGS__)

/* Never called: it has the compiler check the format. */
int lbm_check_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

#define lbm_printk(format, ...)                                                   \
	({                                                                        \
		__u64 lbm_words[1 LBM_EACH(LBM_COUNT_WORDS, ##__VA_ARGS__)] = {}; \
		__attribute__((unused)) __u64 *lbm_slot = lbm_words;              \
		(void)sizeof(lbm_check_format(format, ##__VA_ARGS__));            \
		LBM_EACH(LBM_PACK, ##__VA_ARGS__)                                 \
		lbm_print(format, lbm_words, sizeof(lbm_words));                  \
	})

#endif
