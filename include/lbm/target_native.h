/* SPDX-License-Identifier: (LGPL-2.1 OR BSD-2-Clause) */
/*
 * How <lbm_helpers.h> lays a filter out for this machine's own processor.
 * Filters, parameters and maps are plain symbols; the ELF describes them.
 */
#ifndef LBM_TARGET_NATIVE_H
#define LBM_TARGET_NATIVE_H

#include <linux/types.h>

/* Stands in for <bpf/bpf_helpers.h>, whose helpers are numbers. */
#define __BPF_HELPERS__
#define SEC(name)
#define __uint(name, value) int(*name)[value]
#define __type(name, type) __typeof__(type) *name
#undef __always_inline
#define __always_inline inline __attribute__((always_inline))
#define __noinline __attribute__((noinline))
#define barrier_var(variable) __asm__ volatile("" : "+r"(variable))

/* libbpf has functions of the usual names. */
#define bpf_map_lookup_elem lbm_map_lookup
#define bpf_map_update_elem lbm_map_update
#define bpf_map_delete_elem lbm_map_delete
#define bpf_ringbuf_output lbm_ringbuf_output
#define bpf_ringbuf_reserve lbm_ringbuf_reserve
#define bpf_ringbuf_submit lbm_ringbuf_submit
#define bpf_ringbuf_discard lbm_ringbuf_discard

#include <lbm/native_maps.h>

#define LBM_ENTRY_POINT(subsystem, name, wants) \
	int lbm_filter_##name(const void *ctx)  \
	{                                       \
		return lbm_body_##name(ctx);    \
	}

#define LBM_FORGET_REGISTERS() ((void)0)

#define LBM_PARAM_RECORD(name, meaning, unset)
#define LBM_PARAM_STORAGE volatile
#define LBM_TABLE_STORAGE(type, name) const type *name

#define LBM_OFFSET(ctx, member) __builtin_offsetof(__typeof__(*(ctx)), member)

#endif
