// SPDX-License-Identifier: GPL-2.0
/*
 * Rules that differ only in their constants are rows of a table, hashed on what
 * they require to be equal. The verifier sees one rule, and a packet meets few.
 */
#include <lbm/rules.h>

#include "writer.h"

struct table {
	FILE *out;
	size_t number;
	struct clause *rows;
	size_t count;
	size_t columns;
	bool *varies;
	unsigned int bits;
};

static bool is_text(const struct cell *cell)
{
	return cell->test->op == OP_TEXT_IS;
}

static bool is_same(const struct cell *a, const struct cell *b)
{
	/* The parser ends each string with a NUL, and refuses one within. */
	if (is_text(a))
		return !strcmp((const char *)a->test->bytes.data ?: "",
			       (const char *)b->test->bytes.data ?: "");
	return a->test->right->number == b->test->right->number;
}

static bool is_key(const struct table *table, size_t column)
{
	return table->varies[column] && table->rows->cells[column].is_key;
}

static __u32 bucket_of(const struct table *table, const struct clause *row)
{
	__u64 key = 0;

	for (size_t c = 0; c < table->columns; c++) {
		const struct node *test = row->cells[c].test;

		if (is_key(table, c))
			key = lbm_rules_mix(
				key, is_text(&row->cells[c]) ?
					     lbm_rules_hash_text((const char *)test->bytes.data,
								 test->bytes.size) :
					     (__u64)test->right->number);
	}
	return lbm_rules_bucket(key, table->bits);
}

static int by_bucket_and_rule(const void *left, const void *right)
{
	const struct clause *a = left, *b = right;

	if (a->bucket != b->bucket)
		return a->bucket < b->bucket ? -1 : 1;
	return (a->rule > b->rule) - (a->rule < b->rule);
}

static size_t longest_text(const struct table *table, size_t column)
{
	size_t longest = 0;

	for (size_t r = 0; r < table->count; r++)
		if (table->rows[r].cells[column].test->bytes.size > longest)
			longest = table->rows[r].cells[column].test->bytes.size;
	return longest;
}

static void write_rows(const struct table *table)
{
	FILE *out = table->out;

	fprintf(out, "static const struct row_%zu { __u32 rule;", table->number);
	for (size_t c = 0; c < table->columns; c++) {
		if (table->varies[c] && is_text(&table->rows->cells[c]))
			fprintf(out, " char c%zu[%zu];", c, longest_text(table, c) + 1);
		else if (table->varies[c])
			fprintf(out, " __s64 c%zu;", c);
	}
	fprintf(out, " } rows_%zu[] = {\n", table->number);
	for (const struct clause *row = table->rows; row < table->rows + table->count; row++) {
		fprintf(out, "{%zu", row->rule);
		for (size_t c = 0; c < table->columns; c++) {
			if (!table->varies[c])
				continue;
			fputc(',', out);
			if (is_text(&row->cells[c]))
				write_string(out, row->cells[c].test->bytes);
			else
				write_number(out, row->cells[c].test->right->number);
		}
		fputs("},\n", out);
	}
	fputs("};\n", out);
}

static void write_starts(const struct table *table)
{
	size_t row = 0;

	fprintf(table->out, "static const __u32 starts_%zu[] = {", table->number);
	for (size_t bucket = 0; bucket <= 1U << table->bits; bucket++) {
		while (row < table->count && table->rows[row].bucket < bucket)
			row++;
		fprintf(table->out, "%zu,", row);
	}
	fputs("};\n", table->out);
}

static void write_lookup(const struct table *table, const char *subsystem)
{
	FILE *out = table->out;
	size_t n = table->number;

	fprintf(out,
		"static __noinline bool matches_%zu(const struct __lbm_%s *ctx, const struct row_%zu *row)\n{\n\treturn ",
		n, subsystem, n);
	write_row_test(out, table->rows, table->varies);
	fprintf(out,
		";\n}\nstatic __noinline __u32 table_%zu(const struct __lbm_%s *ctx, __u32 best)\n{\n\t__u64 key = 0;\n",
		n, subsystem);
	for (size_t c = 0; c < table->columns; c++) {
		const struct cell *cell = &table->rows->cells[c];

		if (!is_key(table, c))
			continue;
		fputs("\tkey = lbm_rules_mix(key, ", out);
		/* A longer text is in no row, wherever it leads. */
		if (is_text(cell))
			fprintf(out, "lbm_rules_hash_text(ctx->%s, %zu)", cell->test->field->member,
				longest_text(table, c));
		else
			write_expression(out, cell->test->left);
		fputs(");\n", out);
	}
	fprintf(out,
		"\treturn LBM_RULES_SEARCH(rows_%zu, starts_%zu + lbm_rules_bucket(key, %u), matches_%zu, best);\n}\n",
		n, n, table->bits, n);
}

void write_table(FILE *out, const char *subsystem, size_t number, struct clause *rows, size_t count)
{
	struct table table = { out, number, rows, count, rows->cell_count, .bits = 1 };
	bool has_key = false;

	table.varies = need(calloc(table.columns + 1, sizeof(*table.varies)));
	for (size_t c = 0; c < table.columns; c++) {
		for (size_t r = 1; r < count; r++)
			table.varies[c] |= !is_same(&rows->cells[c], &rows[r].cells[c]);
		has_key |= is_key(&table, c);
	}
	while (has_key && 1U << table.bits < 4 * count)
		table.bits++;
	for (size_t r = 0; r < count; r++)
		rows[r].bucket = bucket_of(&table, &rows[r]);
	qsort(rows, count, sizeof(*rows), by_bucket_and_rule);
	write_rows(&table);
	write_starts(&table);
	write_lookup(&table, subsystem);
	free(table.varies);
}
