/* SPDX-License-Identifier: GPL-2.0 */
#ifndef BTFGEN_H
#define BTFGEN_H

#include <stdio.h>

#include "fields.h"

struct context {
	const char *subsystem;
	const struct btf *btf;
	__u32 id;
	struct lbm_fields fields;
	const struct context *documented; /* a twin whose BTF has the tags, or NULL */
	const char **meanings; /* one for each field; may be empty */
};

/* The name of an enumerator, and of a member. */
#define name_of(context, thing) btf__name_by_offset((context)->btf, (thing)->name_off)

void write_context_header(FILE *out, const struct context *context);
void write_umbrella_header(FILE *out, const struct context *contexts, size_t count);
void write_field_table(FILE *out, const struct context *contexts, size_t count);
void write_rule_notes(FILE *out, const struct context *contexts, size_t count);
void write_field_reference(FILE *out, const struct context *contexts, size_t count);

#endif
