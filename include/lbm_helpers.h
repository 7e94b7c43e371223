/* SPDX-License-Identifier: (LGPL-2.1 OR BSD-2-Clause) */
/*
 * The one header that a filter includes. docs/writing-filters.md is its manual.
 * It compiles for the kernel (clang -target bpf) and natively, for replay.
 */
#ifndef LBM_HELPERS_H
#define LBM_HELPERS_H

#include <stdbool.h>
#include <stddef.h>

#include <lbm/abi.h>
#include <linux/bpf.h>
#include <linux/errno.h>

#ifdef __bpf__
#include <lbm/target_bpf.h>
#else
#include <lbm/target_native.h>
#endif

#include <lbm/printk.h>

/*
 * LBM_FILTER(subsystem, name, wants) { ... }
 *
 * Defines a filter. Its body sees `ctx`, a const struct __lbm_SUBSYSTEM *, and
 * returns LBM_ALLOW, LBM_DROP or lbm_drop("reason").
 */
#define LBM_FILTER(subsystem, name, wants)                                               \
	_Static_assert(sizeof(#name) <= LBM_NAME_SIZE, "the filter's name is too long"); \
	static __always_inline int lbm_body_##name(const struct __lbm_##subsystem *ctx); \
	LBM_ENTRY_POINT(subsystem, name, wants)                                          \
	static __always_inline int lbm_body_##name(__attribute__((unused))               \
						   const struct __lbm_##subsystem *ctx)

/*
 * LBM_PARAM(type, name, default, "meaning");
 *
 * A constant that `--set name=VALUE` can change before the filter loads: an
 * integer, a bool, a string such as char[32], a struct of <lbm/usb_params.h>, or
 * an array of integers or of those structs.
 */
#define LBM_PARAM(type, name, value, meaning) \
	LBM_ANY_PARAM(type, name, meaning, LBM_UNSET_DEFAULT) = value

/* One with no default: the load fails unless it is set, and not to an empty text. */
#define LBM_REQUIRED_PARAM(type, name, meaning) \
	LBM_ANY_PARAM(type, name, meaning, LBM_UNSET_ERROR) = {}

/*
 * A __u64 whose default is the time of loading, in milliseconds on the clock of
 * ctx->time. A filter that replaces an enforcing one keeps that one's time.
 */
#define LBM_LOAD_TIME_PARAM(name, meaning) \
	LBM_ANY_PARAM(__u64, name, meaning, LBM_UNSET_LOAD_TIME) = 0

#define LBM_ANY_PARAM(type, name, meaning, unset)                                       \
	_Static_assert(sizeof(meaning) <= LBM_MEANING_SIZE, "the meaning is too long"); \
	LBM_PARAM_RECORD(name, meaning, unset)                                          \
	LBM_PARAM_STORAGE __typeof__(type) name

/*
 * LBM_TABLE(type, name);
 *
 * A constant array of any length, which lbm_object_set_table() gives before the
 * filter loads. lbm_row(name, index) points to an element, and lbm_rows(name, index,
 * count) to several; either is NULL past the last.
 */
#define LBM_TABLE(type, name)                           \
	LBM_PARAM_STORAGE __u32 lbm_size_of_##name = 0; \
	LBM_TABLE_STORAGE(type, name)

/* In bytes, because the verifier does not follow a division. */
static __always_inline const void *lbm_table_at(const void *table, __u64 size, __u64 offset,
						__u64 wanted)
{
	__u64 last = size - wanted;

	barrier_var(table);
	barrier_var(last);
	barrier_var(offset);
	return size >= wanted && offset <= last ? (const char *)table + offset : NULL;
}

#define lbm_rows(name, index, count)                                               \
	((__typeof__(&name[0]))lbm_table_at(name, lbm_size_of_##name,              \
					    (__u64)(__u32)(index) * sizeof(*name), \
					    (count) * sizeof(*name)))
#define lbm_row(name, index) lbm_rows(name, index, 1)

/* return lbm_drop("why"); the text must be constant. */
#define lbm_drop(reason) (lbm_set_reason(reason), LBM_DROP)

/*
 * Copies @size payload bytes from @offset, with zeros for those past its end.
 * Returns how many were there.
 */
#define lbm_read(ctx, offset, to, size) ((void)(ctx), lbm_copy_payload(offset, to, size))

/* Whether the payload has @size bytes at @offset. No sum of two 32-bit lengths wraps. */
#define lbm_has(ctx, offset, size) ((__u64)(offset) + (size) <= (ctx)->data_length)

static __always_inline __u32 lbm_load_le(__u32 offset, __u32 size)
{
	__u8 bytes[4] = {};

	lbm_copy_payload(offset, bytes, size);
	return bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (__u32)bytes[3] << 24;
}

/* An integer in the payload. Bytes past its end read as 0. */
#define lbm_u8(ctx, offset) ((void)(ctx), (__u8)lbm_load_le(offset, 1))
#define lbm_le16(ctx, offset) ((void)(ctx), (__u16)lbm_load_le(offset, 2))
#define lbm_le32(ctx, offset) ((void)(ctx), lbm_load_le(offset, 4))
#define lbm_be16(ctx, offset) __builtin_bswap16(lbm_le16(ctx, offset))
#define lbm_be32(ctx, offset) __builtin_bswap32(lbm_le32(ctx, offset))

static __always_inline bool lbm_compare(const volatile char *text, __u32 text_size,
					const volatile char *wanted, __u32 wanted_size, bool whole)
{
	for (__u32 i = 0; i < text_size || i < wanted_size; i++) {
		char got = i < text_size ? text[i] : '\0';
		char want = i < wanted_size ? wanted[i] : '\0';

		if (!want)
			return !whole || !got;
		if (got != want)
			return false;
	}
	return true;
}

#define LBM_STRING(array)                                                                                \
	(array),                                                                                         \
		sizeof(array) +                                                                          \
			0 * sizeof(struct {                                                              \
				_Static_assert(                                                          \
					!__builtin_types_compatible_p(__typeof__(array),                 \
								      __typeof__(&(array)[0])),          \
					"expected a string field, parameter or literal, not a pointer"); \
				int unused;                                                              \
			})

/* Both arguments are string fields, parameters or literals. */
#define lbm_streq(text, wanted) lbm_compare(LBM_STRING(text), LBM_STRING(wanted), true)
#define lbm_starts_with(text, prefix) lbm_compare(LBM_STRING(text), LBM_STRING(prefix), false)

/* Element @index of an array in the context, such as lbm_element(ctx, interfaces, i). */
#define lbm_element(ctx, array, index)                                              \
	({                                                                          \
		__typeof__((void)0, (ctx)->array[0]) lbm_value = 0;                 \
		__u32 lbm_index = (index);                                          \
		if (lbm_index < sizeof((ctx)->array) / sizeof((ctx)->array[0]))     \
			lbm_copy_field(LBM_OFFSET(ctx, array) +                     \
					       lbm_index * sizeof((ctx)->array[0]), \
				       &lbm_value, sizeof((ctx)->array[0]));        \
		lbm_value;                                                          \
	})

/* Whether one of the first @count values of the context's __u32 @array is from @low to @high. */
#define lbm_any(ctx, array, count, low, high)                                                   \
	({                                                                                      \
		__u32 lbm_count = (count), lbm_room = sizeof((ctx)->array) / sizeof(__u32);     \
		(bool)lbm_search_field(LBM_OFFSET(ctx, array),                                  \
				       lbm_count < lbm_room ? lbm_count : lbm_room, low, high); \
	})

/* Whether a string field has the literal @part in it. */
#define lbm_contains(ctx, field, part)                                                        \
	({                                                                                    \
		char lbm_text[] = part;                                                       \
		(bool)lbm_match_field(LBM_OFFSET(ctx, field), sizeof((ctx)->field), lbm_text, \
				      sizeof(lbm_text), false);                               \
	})

#define LBM_LOOP(iterator, start, end)                                                           \
	struct bpf_iter_lbm iterator __attribute__((aligned(8), cleanup(bpf_iter_lbm_destroy))), \
		*iterator##_made                                                                 \
		__attribute__((unused)) = (bpf_iter_lbm_new(&iterator, start, end), NULL)

static __always_inline const __u32 *lbm_loop_step(struct bpf_iter_lbm *iterator)
{
	LBM_FORGET_REGISTERS();
	return bpf_iter_lbm_next(iterator);
}

static __always_inline bool lbm_loop_next(struct bpf_iter_lbm *iterator, __u32 *index)
{
	const __u32 *next = lbm_loop_step(iterator);

	if (next)
		*index = *next;
	return next;
}

/*
 * lbm_for(i, start, end) { ... }
 *
 * Counts the __u32 variable @i up to below @end. The verifier checks the body
 * once, however long the loop; each round spends a step of the filter's budget.
 */
#define lbm_for(i, start, end) for (LBM_LOOP(lbm_loop, start, end); lbm_loop_next(&lbm_loop, &(i));)

/* For the subsystems' walks: declares the struct @variable, and loops while @step(&variable). */
#define LBM_WALK(ctx, type, variable, step, ...)                                           \
	for (struct type variable = { __VA_ARGS__ }, *lbm_once = ((void)(ctx), &variable); \
	     lbm_once; lbm_once = NULL)                                                    \
		for (LBM_LOOP(lbm_loop, 0, ~0U); lbm_loop_step(&lbm_loop) && step(&variable);)

/* Nanoseconds since boot. In replay, the capture's clock. */
#define lbm_time_ns(ctx) ((ctx)->time)

/*
 * This filter's own @type for the packet's device, zero at first and gone with
 * the device. Nothing else uses it meanwhile. On NULL the packet is dropped.
 */
#define lbm_state(ctx, type)                                                             \
	({                                                                               \
		_Static_assert(sizeof(type) <= LBM_MAX_STATE, "the state is too large"); \
		(void)(ctx);                                                             \
		(type *)lbm_get_state(sizeof(type));                                     \
	})

/* Maps, shared by a file's filters. Use bpf_map_lookup_elem(&name, &key) and its kin. */
#define LBM_MAP(kind, name, key_type, value_type, entries) \
	struct {                                           \
		__uint(type, BPF_MAP_TYPE_##kind);         \
		__uint(max_entries, entries);              \
		__type(key, key_type);                     \
		__type(value, value_type);                 \
	} name SEC(".maps")
#define LBM_HASH(name, key, value, entries) LBM_MAP(HASH, name, key, value, entries)
#define LBM_LRU_HASH(name, key, value, entries) LBM_MAP(LRU_HASH, name, key, value, entries)
#define LBM_ARRAY(name, value, entries) LBM_MAP(ARRAY, name, __u32, value, entries)
#define LBM_PERCPU_ARRAY(name, value, entries) LBM_MAP(PERCPU_ARRAY, name, __u32, value, entries)
#define LBM_RINGBUF(name, bytes)                    \
	struct {                                    \
		__uint(type, BPF_MAP_TYPE_RINGBUF); \
		__uint(max_entries, bytes);         \
	} name SEC(".maps")

/* Puts @type in the ELF's BTF. */
#define LBM_KEEP_TYPE(name, type) \
	static __typeof__(type) *name __attribute__((used)) SEC(LBM_SECTION_TYPES)

/* For a subsystem's header: `lbm inspect` then names kinds as its enum lbm_SUBSYSTEM_kind does. */
#define LBM_NAME_KINDS(subsystem) \
	LBM_KEEP_TYPE(lbm_kinds_of_##subsystem, enum lbm_##subsystem##_kind)

/* Tells readers, such as Python, the type of a ring buffer's events. The next two do so too. */
#define LBM_EVENT_TYPE(ring, type) LBM_KEEP_TYPE(lbm_event_of_##ring, type)

/* Sends a copy of *@event. Negative if the ring buffer is full. */
#define lbm_output(ring, event)                                        \
	({                                                             \
		LBM_EVENT_TYPE(ring, *(event));                        \
		bpf_ringbuf_output(&ring, event, sizeof(*(event)), 0); \
	})

/* Room for an event, or NULL. It must reach bpf_ringbuf_submit() or bpf_ringbuf_discard(). */
#define lbm_reserve(ring, type)                                      \
	({                                                           \
		LBM_EVENT_TYPE(ring, type);                          \
		(type *)bpf_ringbuf_reserve(&ring, sizeof(type), 0); \
	})

/* Generated: each subsystem's context, and its own header. */
#include <lbm/contexts.h>

#endif
