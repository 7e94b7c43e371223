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

/*
 * What `lbm learn` may learn; it reads no other field. A packet is of the first family whose
 * condition holds. These expressions must mean the same in a rule and in C.
 */

/* One way to say which devices a filter is for: those with the same codes. The first is usual. */
#define LBM_SCOPE(name, condition, codes) LBM_TAG("learn-scope:" #name ":" condition codes)
/* Always allowed, since a good device needs them at times that a recording seldom shows. */
#define LBM_ESSENTIAL(name, condition) LBM_TAG("learn-essential:" name ":" condition)
/* The same, and they abandon the operation that is under way in the lane. */
#define LBM_RECOVERY(name, condition, lane) LBM_TAG("learn-essential:" name ":" condition lane)
#define LBM_MESSAGES(name, condition, parts) LBM_TAG("learn-messages:" name ":" condition parts)

/* Parts. Up to 4 codes of 16 bits tell one message from another, and an unseen one is refused. */
#define LBM_CODE(name, value) ";code " #name " " value
/* A code that holds only within the usual scope. */
#define LBM_CHANNEL(name, value) ";channel " #name " " value
/* Up to 3 arguments: a set of values, a range, or an amount of users' data, which has no minimum. */
#define LBM_FLAG(name, value) ";flag " #name " " value
#define LBM_LENGTH(name, value) ";length " #name " " value
#define LBM_AMOUNT(name, value) ";amount " #name " " value
/* A lane, from 0 to 255, has one operation at a time. It is the device's or connection's own. */
#define LBM_LANE(value) ";lane own " value
#define LBM_SHARED_LANE(value) ";lane shared " value
/* These messages only continue an operation. The others in a lane may come at any time. */
#define LBM_FOLLOWS ";follows order 1"

#endif
