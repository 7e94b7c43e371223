/* SPDX-License-Identifier: (LGPL-2.1 OR BSD-2-Clause) */
/*
 * Declarations in bcc's manner. The Python package includes this before any C.
 * bcc's `map.method(arguments)` is `map_method(map, arguments)` here.
 */
#ifndef LBM_BCC_H
#define LBM_BCC_H

#include <lbm_helpers.h>

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;
typedef __s8 s8;
typedef __s16 s16;
typedef __s32 s32;
typedef __s64 s64;

#define LBM_BCC_ENTRIES 10240

/* The compile driver knows the struct's tag in clang's messages, and names the call to use. */
#define LBM_BCC_MAP(kind, name, key_type, value_type, entries) \
	struct lbm_bcc_##name {                                \
		__uint(type, kind);                            \
		__uint(max_entries, entries);                  \
		__type(key, key_type);                         \
		__type(value, value_type);                     \
	} name SEC(".maps")

/* Gives an argument its default: the one at that place, after those that were given. */
#define LBM_BCC_2ND(a, b, ...) b
#define LBM_BCC_3RD(a, b, c, ...) c
#define LBM_BCC_4TH(a, b, c, d, ...) d
#define LBM_BCC_ARGUMENT(place, otherwise, ...) \
	LBM_BCC_##place(__VA_ARGS__, otherwise, otherwise, otherwise)

#define LBM_BCC_HASH(kind, name, ...)                                            \
	LBM_BCC_MAP(kind, name, LBM_BCC_ARGUMENT(2ND, u64, name, ##__VA_ARGS__), \
		    LBM_BCC_ARGUMENT(3RD, u64, name, ##__VA_ARGS__),             \
		    LBM_BCC_ARGUMENT(4TH, LBM_BCC_ENTRIES, name, ##__VA_ARGS__))
#define LBM_BCC_ARRAY(kind, name, ...)                                                \
	LBM_BCC_MAP(kind, name, int, LBM_BCC_ARGUMENT(2ND, u64, name, ##__VA_ARGS__), \
		    LBM_BCC_ARGUMENT(3RD, LBM_BCC_ENTRIES, name, ##__VA_ARGS__))
#define LBM_BCC_HISTOGRAM(name, key, entries)                                     \
	LBM_BCC_MAP(__builtin_types_compatible_p(key, int) ? BPF_MAP_TYPE_ARRAY : \
							     BPF_MAP_TYPE_HASH,   \
		    name, key, u64, entries)

/* (name, key = u64, value = u64, entries = 10240) */
#define BPF_HASH(...) LBM_BCC_HASH(BPF_MAP_TYPE_HASH, __VA_ARGS__)
#define BPF_PERCPU_HASH(...) LBM_BCC_HASH(BPF_MAP_TYPE_PERCPU_HASH, __VA_ARGS__)

/* (name, value = u64, entries = 10240) */
#define BPF_ARRAY(...) LBM_BCC_ARRAY(BPF_MAP_TYPE_ARRAY, __VA_ARGS__)
#define BPF_PERCPU_ARRAY(...) LBM_BCC_ARRAY(BPF_MAP_TYPE_PERCPU_ARRAY, __VA_ARGS__)

/* (name, key = int, entries = 64). A struct as key is a section, and then the slot. */
#define BPF_HISTOGRAM(name, ...)                                                 \
	LBM_BCC_HISTOGRAM(name, LBM_BCC_ARGUMENT(2ND, int, name, ##__VA_ARGS__), \
			  LBM_BCC_ARGUMENT(3RD, 64, name, ##__VA_ARGS__))

/* @pages of 4 KiB, a power of two. */
#define BPF_RINGBUF_OUTPUT(name, pages)                                           \
	_Static_assert((pages) > 0 && !((pages) & ((pages) - 1)),                 \
		       "a ring buffer's number of pages must be a power of two"); \
	struct lbm_bcc_##name {                                                   \
		__uint(type, BPF_MAP_TYPE_RINGBUF);                               \
		__uint(max_entries, (pages) * 4096);                              \
	} name SEC(".maps")

/* A key or value of another size would be read past its end, or in part. */
#define LBM_BCC_CHECKED(map, part, pointer)                                        \
	({                                                                         \
		_Static_assert(sizeof(*(pointer)) == sizeof(*(map).part),          \
			       "this is not of the size of a " #part " of " #map); \
		(pointer);                                                         \
	})

#define map_lookup(map, at) \
	((__typeof__((map).value))bpf_map_lookup_elem(&(map), LBM_BCC_CHECKED(map, key, at)))
#define LBM_BCC_UPDATE(map, at, to, flags)                         \
	bpf_map_update_elem(&(map), LBM_BCC_CHECKED(map, key, at), \
			    LBM_BCC_CHECKED(map, value, to), flags)
#define map_update(map, at, to) LBM_BCC_UPDATE(map, at, to, BPF_ANY)
#define map_insert(map, at, to) LBM_BCC_UPDATE(map, at, to, BPF_NOEXIST)
#define map_delete(map, at) bpf_map_delete_elem(&(map), LBM_BCC_CHECKED(map, key, at))

/* NULL if the map is full. */
#define map_lookup_or_try_init(map, at, first)                                     \
	({                                                                         \
		__auto_type lbm_at = (at);                                         \
		map_lookup(map, lbm_at) ?:                                         \
					  (map_insert(map, lbm_at, first), map_lookup(map, lbm_at)); \
	})

/* (map, key, amount = 1), with the key itself and no pointer. It is atomic. */
#define map_increment(map, at, ...)                                                                \
	({                                                                                         \
		__typeof__(*(map).key) lbm_key = (at);                                             \
		__typeof__(*(map).value) lbm_zero = 0,                                             \
					 *lbm_total =                                              \
						 map_lookup_or_try_init(map, &lbm_key, &lbm_zero); \
		if (lbm_total)                                                                     \
			__sync_fetch_and_add(lbm_total,                                            \
					     LBM_BCC_ARGUMENT(2ND, 1, map, ##__VA_ARGS__));        \
		(void)0;                                                                           \
	})
#define map_atomic_increment map_increment

#define map_ringbuf_output(ring, event, size, flags)             \
	({                                                       \
		LBM_EVENT_TYPE(ring, *(event));                  \
		bpf_ringbuf_output(&(ring), event, size, flags); \
	})
#define map_ringbuf_reserve(ring, size) bpf_ringbuf_reserve(&(ring), size, 0)
#define map_ringbuf_submit(ring, event, flags)    \
	({                                        \
		LBM_EVENT_TYPE(ring, *(event));   \
		bpf_ringbuf_submit(event, flags); \
	})
#define map_ringbuf_discard(ring, event, flags) bpf_ringbuf_discard(event, flags)

#define bpf_trace_printk lbm_printk

/* A histogram's slot, as bcc's: 1 for 0 and 1, 2 for 2 and 3, 3 for 4 to 7. */
static __always_inline unsigned int bpf_log2l(u64 value)
{
	unsigned int slot = 1;

	for (unsigned int shift = 32; shift; shift /= 2) {
		if (value >> shift) {
			value >>= shift;
			slot += shift;
		}
	}
	return slot;
}

/* As bcc's, one less. */
static __always_inline unsigned int bpf_log2(u32 value)
{
	return bpf_log2l(value) - 1;
}

#endif
