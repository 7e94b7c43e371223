// SPDX-License-Identifier: GPL-2.0
/* Most packets match no rule of a chain. A gate in front lets them learn that cheaply. */
#include "writer.h"

#define GATED_TESTS 8 /* from which it pays */
#define OFFSETS 256

/* The payload's byte that a number is or, if it is a slice, ends with. */
static const struct node *low_byte(const struct node *node)
{
	if (node->op == OP_BIT_OR && node->left->op == OP_SHIFT_LEFT &&
	    node->left->right->op == OP_NUMBER && node->left->right->number == 8)
		node = node->right;
	return is_payload_in_context(node) && node->left->number < OFFSETS ? node : NULL;
}

/* The last equality that a clause requires of something that costs one load. */
static const struct node *gate_of(const struct clause *clause)
{
	for (size_t c = clause->cell_count; c--;) {
		const struct node *test = clause->cells[c].test;

		if (clause->cells[c].is_key && test->op == OP_EQ &&
		    (test->left->op == OP_FIELD || low_byte(test->left)))
			return test;
	}
	return NULL;
}

/* One lookup for each offset, however many rules ask about it. */
static void write_byte_lookups(FILE *out, const struct clause *chain, size_t count)
{
	unsigned int row_of[OFFSETS] = {}, rows = 0;

	fputs("\tstatic const __u8 wanted[][256] = { {},", out);
	for (size_t i = 0; i < count; i++) {
		const struct node *gate = gate_of(&chain[i]),
				  *byte = gate ? low_byte(gate->left) : NULL;

		if (!byte)
			continue;
		row_of[byte->left->number] = row_of[byte->left->number] ?: ++rows;
		fprintf(out, " [%u][%u] = 1,", row_of[byte->left->number],
			(uint8_t)gate->right->number);
	}
	fputs(" };\n\tconst __u8 *lookup = *wanted;\n\t__u64 hit = 0;\n\n", out);
	for (unsigned int offset = 0; offset < OFFSETS; offset++)
		if (row_of[offset])
			fprintf(out, "\tLBM_RULES_LOOK_UP(hit, lookup, %u, ctx->data[%u]);\n",
				row_of[offset], offset);
}

void write_gate(FILE *out, const struct clause *chain, size_t count)
{
	size_t gated = 0;

	for (size_t i = 0; i < count; i++)
		gated += !!gate_of(&chain[i]);
	if (gated < GATED_TESTS)
		return;
	write_byte_lookups(out, chain, count);
	fputs("\tif (!(hit", out);
	for (size_t i = 0; i < count; i++) {
		const struct node *gate = gate_of(&chain[i]);

		if (gate && low_byte(gate->left))
			continue;
		fputs("\n\t|| ", out);
		write_expression(out, gate ?: chain[i].condition);
	}
	fputs("))\n\t\tgoto unmatched;\n\tLBM_RULES_REREAD();\n", out);
}
