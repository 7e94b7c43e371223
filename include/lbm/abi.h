/* SPDX-License-Identifier: (LGPL-2.1 OR BSD-2-Clause) */
/*
 * The contract between a compiled filter and LBM. Filters get it through
 * <lbm_helpers.h>; the modules, the loader and replay include it too.
 */
#ifndef LBM_ABI_H
#define LBM_ABI_H

#include <linux/types.h>

/* Grows when a compiled filter may need something that older releases lack. */
#define LBM_ABI_VERSION 1

/* Verdicts. Anything but LBM_ALLOW drops. */
#define LBM_ALLOW 0
#define LBM_DROP 1

/*
 * The packets that a filter wants: directions, or-ed with its subsystem's
 * kinds. Naming no direction means both, and naming no kind means all.
 */
#define LBM_RX 1 /* from the peripheral */
#define LBM_TX 2 /* to the peripheral */
#define LBM_ALL (LBM_RX | LBM_TX)
/* No packet: a driver or a process is to get a part of the device. Alone, it wants only that. */
#define LBM_BIND 4
#define LBM_KIND(n) (0x100 << (n))
#define LBM_MAX_KINDS 16

/* Or-ed with those: the filter may change the payload, in its first LBM_MAX_CHANGED bytes. */
#define LBM_CHANGES 8
#define LBM_MAX_CHANGED 64

#define LBM_NAME_SIZE 64
#define LBM_MEANING_SIZE 192
#define LBM_SUBSYSTEM_SIZE 16
/* Ends a reason as a NUL does, so that one constant can hold many for lbm_pick_reason(). */
#define LBM_REASON_END "\036"
/* Bytes that lbm_find_payload() can look for. */
#define LBM_MAX_NEEDLE 128

/*
 * lbm_print() takes 64-bit words. Each argument is LBM_PRINT_NUMBER and a number,
 * or a size up to LBM_MAX_PRINTED and that much text, padded to whole words.
 */
#define LBM_PRINT_NUMBER 0x100
#define LBM_MAX_PRINTED 64

/* Loop steps that one filter may take on one packet. */
#define LBM_MAX_STEPS 131072
/* Bytes of state that one filter may keep for one device. */
#define LBM_MAX_STATE 8192
/* Bytes in a value of a writable map, and in all of a file's writable globals of one section. */
#define LBM_MAX_MAP_VALUE 32768

#define LBM_SECTION_FILTERS ".lbm.filters"
#define LBM_SECTION_PARAMS ".lbm.params"
#define LBM_SECTION_SOURCE ".lbm.source"
#define LBM_SECTION_ABOUT ".lbm.about"
#define LBM_SECTION_TYPES ".lbm.types"
/* An LBM_TABLE is a section, and a parameter with its size. Each has its name after these. */
#define LBM_TABLE_SECTION ".rodata.table."
#define LBM_TABLE_SIZE "lbm_size_of_"
/* A pointer variable with a ring buffer's name after this has the type of its events. */
#define LBM_EVENT_MARK "lbm_event_of_"

/* One for each LBM_FILTER, in LBM_SECTION_FILTERS. */
struct lbm_filter_record {
	__u32 abi;
	__u32 wants;
	char subsystem[LBM_SUBSYSTEM_SIZE];
	char name[LBM_NAME_SIZE];
};

/* What a parameter is if nobody sets it. */
enum lbm_param_unset {
	LBM_UNSET_DEFAULT,
	LBM_UNSET_ERROR,
	LBM_UNSET_LOAD_TIME,
};

/* One for each LBM_PARAM, in LBM_SECTION_PARAMS. */
struct lbm_param_record {
	char name[LBM_NAME_SIZE];
	char meaning[LBM_MEANING_SIZE];
	__u8 unset; /* enum lbm_param_unset */
};

/* The verifier finds iterators by this prefix. */
struct bpf_iter_lbm {
	__u64 opaque;
};

#ifdef __bpf__
#define LBM_KFUNC extern __attribute__((section(".ksyms")))
#else
#define LBM_KFUNC extern
#endif

/* Helpers for every subsystem. The verifier reads the parameters' names. */
LBM_KFUNC __u32 lbm_copy_payload(__u32 offset, void *to, __u32 to__sz);
LBM_KFUNC void lbm_set_reason(const char *reason__str);
LBM_KFUNC void lbm_pick_reason(const char *reasons__str, __u32 offset);
LBM_KFUNC __u32 lbm_find_payload(__u32 from, __u32 to, void *bytes, __u32 bytes__sz);
LBM_KFUNC __u32 lbm_copy_field(__u32 offset, void *to, __u32 to__sz);
LBM_KFUNC __u32 lbm_match_field(__u32 offset, __u32 size, void *text, __u32 text__sz, __u32 whole);
LBM_KFUNC __u32 lbm_search_field(__u32 offset, __u32 count, __u32 low, __u32 high);
LBM_KFUNC __u8 *lbm_get_state(const __u32 rdwr_buf_size);
LBM_KFUNC void lbm_print(const char *format__str, void *words, __u32 words__sz);
LBM_KFUNC int bpf_iter_lbm_new(struct bpf_iter_lbm *it, __u32 start, __u32 end);
LBM_KFUNC __u32 *bpf_iter_lbm_next(struct bpf_iter_lbm *it);
LBM_KFUNC void bpf_iter_lbm_destroy(struct bpf_iter_lbm *it);

#endif
