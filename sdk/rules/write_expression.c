// SPDX-License-Identifier: GPL-2.0
/* An expression as C. A rule's text gets there only as numbers and octal escapes. */
#include <inttypes.h>

#include "writer.h"

struct printer {
	FILE *out;
	struct clause *collects; /* or else: */
	const bool *varies;
	size_t next_cell;
};

/* Each %1 and %2 is an operand. */
static const char *const templates[] = {
	[OP_NOT] = "!%1",
	[OP_AND] = "(%1 && %2)",
	[OP_OR] = "(%1 || %2)",
	[OP_EQ] = "(%1 == %2)",
	[OP_NE] = "(%1 != %2)",
	[OP_LT] = "(%1 < %2)",
	[OP_LE] = "(%1 <= %2)",
	[OP_GT] = "(%1 > %2)",
	[OP_GE] = "(%1 >= %2)",
	[OP_BIT_OR] = "(%1 | %2)",
	[OP_BIT_XOR] = "(%1 ^ %2)",
	[OP_BIT_AND] = "(%1 & %2)",
	[OP_SHIFT_LEFT] = "(__s64)((__u64)%1 << (%2 & 63))",
	[OP_SHIFT_RIGHT] = "((__s64)%1 >> (%2 & 63))",
	[OP_ADD] = "((__s64)%1 + %2)",
	[OP_SUBTRACT] = "((__s64)%1 - %2)",
	[OP_MULTIPLY] = "((__s64)%1 * %2)",
	[OP_DIVIDE] = "lbm_rules_divide(%1, %2)",
	[OP_REMAINDER] = "lbm_rules_remainder(%1, %2)",
	[OP_PAYLOAD] = "lbm_rules_byte(%1)",
	[OP_PAYLOAD_HAS] = "lbm_rules_payload_has(%1, %2, %s)",
	[OP_TEXT_IS] = "lbm_streq(%f, %s)",
	[OP_TEXT_HAS] = "lbm_contains(ctx, %m, %s)",
	[OP_ANY] = "lbm_any(ctx, %m, ctx->%c, %1, %2)",
	[OP_FIELD] = "(__s64)%f",
	[OP_ELEMENT] = "lbm_rules_element(%f[%n])",
	[OP_NUMBER] = "%n",
	[OP_IN] = "lbm_rules_in(%1, %r)",
};

void write_string(FILE *out, struct bytes bytes)
{
	fputc('"', out);
	for (size_t i = 0; i < bytes.size; i++)
		fprintf(out, "\\%o", bytes.data[i]);
	fputc('"', out);
}

void write_number(FILE *out, int64_t number)
{
	fprintf(out, number < 0 ? "(__s64)%" PRIu64 "ULL" : "%" PRIu64 "LL", (uint64_t)number);
}

/* As many as a power of two, with the last repeated. */
static void write_ranges(FILE *out, const struct node *node)
{
	for (size_t i = 0; i < node->range_count || (i & (i - 1)); i++) {
		const struct range *range =
			&node->ranges[i < node->range_count ? i : node->range_count - 1];

		fputc('{', out);
		write_number(out, range->low);
		fputc(',', out);
		write_number(out, range->high);
		fputs("},", out);
	}
}

/* Returns false if the constant is to be written as it is. */
static bool write_cell(struct printer *printer, const struct node *test, bool required)
{
	struct clause *clause = printer->collects;
	bool is_equality = test->op == OP_EQ || test->op == OP_TEXT_IS;

	if (clause) {
		APPEND(clause->cells, clause->cell_count,
		       ((struct cell){ test, required && is_equality }));
		return true;
	}
	if (!printer->varies || !printer->varies[printer->next_cell++])
		return false;
	fprintf(printer->out, "row->c%zu", printer->next_cell - 1);
	return true;
}

static void write_node(struct printer *printer, const struct node *node, bool required);

static void write_operand(struct printer *printer, const struct node *node,
			  const struct node *operand, bool required)
{
	bool compares = node->op >= OP_EQ && node->op <= OP_GE;

	if (node->op == OP_AND || node->op == OP_OR || node->op == OP_NOT)
		write_node(printer, operand, required && node->op == OP_AND);
	else if (!compares || operand != node->right || operand->op != OP_NUMBER ||
		 !write_cell(printer, node, required))
		write_expression(printer->out, operand);
}

bool is_payload_in_context(const struct node *node)
{
	return node->op == OP_PAYLOAD && node->left->op == OP_NUMBER &&
	       (uint64_t)node->left->number < node->field->size;
}

static void write_node(struct printer *printer, const struct node *node, bool required)
{
	FILE *out = printer->out;

	if (is_payload_in_context(node)) {
		fprintf(out, "(__s64)ctx->data[%" PRId64 "]", node->left->number);
		return;
	}
	if (node->op == OP_TEXT_SAME) {
		fprintf(out, "lbm_streq(ctx->%s, ctx->%s)", node->left->field->member,
			node->right->field->member);
		return;
	}
	for (const char *at = templates[node->op]; *at; at++) {
		if (*at != '%') {
			fputc(*at, out);
			continue;
		}
		at++;
		if (*at == '1' || *at == '2')
			write_operand(printer, node, *at == '1' ? node->left : node->right,
				      required);
		else if (*at == 'f')
			fprintf(out, "ctx->%s", node->field->member);
		else if (*at == 'm' || *at == 'c')
			fputs((*at == 'm' ? node->field : node->field->count)->member, out);
		else if (*at == 'n')
			write_number(out, node->number);
		else if (*at == 'r')
			write_ranges(out, node);
		else if (node->op != OP_TEXT_IS || !write_cell(printer, node, required))
			write_string(out, node->bytes);
	}
}

void write_expression(FILE *out, const struct node *node)
{
	write_node(&(struct printer){ out }, node, true);
}

char *take_shape(struct clause *clause)
{
	char *shape;
	size_t size;
	FILE *out = need(open_memstream(&shape, &size));

	write_node(&(struct printer){ out, clause }, clause->condition, true);
	fclose(out);
	return shape;
}

void write_row_test(FILE *out, const struct clause *clause, const bool *varies)
{
	write_node(&(struct printer){ out, .varies = varies }, clause->condition, true);
}
