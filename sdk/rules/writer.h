/* SPDX-License-Identifier: GPL-2.0 */
/* The inside of the back end, which writes rules as C. */
#ifndef LBM_RULES_WRITER_H
#define LBM_RULES_WRITER_H

#include <linux/types.h>

#include "parser.h"

/* A constant in which rules of one shape may differ. */
struct cell {
	const struct node *test; /* OP_TEXT_IS, or a comparison with a number on its right */
	bool is_key; /* an equality without which the rule cannot match */
};

/* One way for a rule to match. */
struct clause {
	size_t rule;
	const struct node *condition;
	struct cell *cells;
	size_t cell_count;
	__u32 bucket;
};

/* write_expression.c */
bool is_payload_in_context(const struct node *node);
void write_string(FILE *out, struct bytes bytes);
void write_number(FILE *out, int64_t number);
void write_expression(FILE *out, const struct node *node);
/* Fills in the cells, and returns the condition's C without them. */
char *take_shape(struct clause *clause);
/* Writes `row->cN` for each cell N that @varies. */
void write_row_test(FILE *out, const struct clause *clause, const bool *varies);

/* write_table.c: defines table_@number(ctx, best), the first matching rule if it is before best. */
void write_table(FILE *out, const char *subsystem, size_t number, struct clause *rows,
		 size_t count);

/* write_gate.c: goes to `unmatched` if no clause can match. */
void write_gate(FILE *out, const struct clause *chain, size_t count);

/* wants.c: the last argument of LBM_FILTER. */
void write_wants(FILE *out, const struct ruleset *rules, bool every_packet);

#endif
