/* SPDX-License-Identifier: (LGPL-2.1 OR BSD-2-Clause) */
#ifndef LBM_FIELD_H
#define LBM_FIELD_H

#include <linux/types.h>

#if __has_attribute(btf_decl_tag) && !defined(__CHECKER__)
#define LBM_TAG(text) __attribute__((btf_decl_tag(text)))
#else
#define LBM_TAG(...)
#endif

/* A context field's meaning, for the headers, `lbm fields` and the docs. */
#define LBM_DOC(text) LBM_TAG("doc:" text)

/*
 * What the rule language needs to know of a whole context, after its closing
 * brace. Each condition is a rule's expression, in which no field is ever absent.
 */

/* A packet has the members from @first to @last only if @condition. A later one overrides. */
#define LBM_PRESENT(first, last, condition) LBM_TAG("present:" #first " " #last ":" condition)
/* Packets of @kind have `field == constant && ...`, or what another of these gives. */
#define LBM_KIND_HAS(kind, facts) LBM_TAG("kind:" #kind ":" facts)
/* An array of __u32 has as many values as the member @count says. */
#define LBM_LIST(member, count) LBM_TAG("list:" #member ":" count)
/* The members from @first to @last are known at LBM_BIND. */
#define LBM_AT_BINDING(first, last) LBM_TAG("binding:" #first " " #last ":true")
/* `default drop` spares these packets, without which no allowed device could work. */
#define LBM_SPARED(condition) LBM_TAG("spared::" condition)

#endif
