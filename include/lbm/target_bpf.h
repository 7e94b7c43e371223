/* SPDX-License-Identifier: (LGPL-2.1 OR BSD-2-Clause) */
/* How <lbm_helpers.h> lays a filter out in an ELF for the kernel. */
#ifndef LBM_TARGET_BPF_H
#define LBM_TARGET_BPF_H

#include <bpf/bpf_helpers.h>

/* The kernel lets only GPL-compatible programs read a context. */
#ifndef LBM_LICENSE
#define LBM_LICENSE "GPL"
#endif
const char lbm_license[] SEC("license") = LBM_LICENSE;

/* `lbm build` stores the source, from which replay makes its native build. */
#ifdef LBM_SOURCE_FILE
__asm__(".pushsection " LBM_SECTION_SOURCE ",\"\"\n.incbin \"" LBM_SOURCE_FILE "\"\n.popsection");
#endif
/* And its opening comment, for `lbm list --available`. */
#ifdef LBM_ABOUT_FILE
__asm__(".pushsection " LBM_SECTION_ABOUT ",\"\"\n.incbin \"" LBM_ABOUT_FILE "\"\n.popsection");
#endif

/* A section for each filter keeps its CO-RE records and calls apart from the others'. */
#define LBM_ENTRY_POINT(subsystem, name, wants)                                                  \
	SEC("struct_ops/" #name) int lbm_filter_##name(const void *const *arguments)             \
	{                                                                                        \
		return lbm_body_##name(arguments[0]);                                            \
	}                                                                                        \
	SEC(".struct_ops.link")                                                                  \
	struct lbm_##subsystem##_ops lbm_ops_##name = { (void *)lbm_filter_##name };             \
	SEC(LBM_SECTION_FILTERS)                                                                 \
	const struct lbm_filter_record lbm_record_##name = { LBM_ABI_VERSION, wants, #subsystem, \
							     #name };

/*
 * The verifier ends a loop when a round starts as an earlier one did, and it
 * compares dead registers too. What each path left in them would multiply.
 */
#define LBM_FORGET_REGISTERS()                                                     \
	__asm__ volatile("r0 = 0; r2 = 0; r3 = 0; r4 = 0; r5 = 0; r6 = 0; r7 = 0;" \
			 "r8 = 0; r9 = 0" ::                                       \
				 : "r0", "r2", "r3", "r4", "r5", "r6", "r7", "r8", "r9")

#define LBM_PARAM_RECORD(name, meaning, unset) \
	SEC(LBM_SECTION_PARAMS)                \
	const struct lbm_param_record lbm_param_##name = { #name, meaning, unset };
#define LBM_PARAM_STORAGE const volatile
#define LBM_TABLE_STORAGE(type, name) SEC(LBM_TABLE_SECTION #name) const type name[1] = {}

/* In the running module. 0 asks for the offset in bytes. */
#define LBM_OFFSET(ctx, member) __builtin_preserve_field_info((ctx)->member, 0)

#endif
