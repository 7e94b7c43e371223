// SPDX-License-Identifier: GPL-2.0
/* A file of rules as one C filter: tables for the many alike, and a chain of tests for the rest. */
#include <lbm/abi.h>

#include "writer.h"

#define TABLE_ROWS 16 /* from which a lookup beats the tests */
#define MAX_TABLES 100 /* each is two of a program's 256 functions */
#define NAMES_PER_STRING 256

struct clauses {
	struct clause *items;
	size_t count;
};

static void add_clause(struct clauses *clauses, size_t rule, const struct node *condition)
{
	APPEND(clauses->items, clauses->count, ((struct clause){ rule, condition }));
}

static size_t count_alternatives(const struct node *node)
{
	return node->op == OP_OR ?
		       count_alternatives(node->left) + count_alternatives(node->right) :
		       1;
}

/* A long list of alternatives is as good as so many rules. Each needs @given too. */
static void split(struct clauses *clauses, size_t rule, struct node *given, struct node *node)
{
	if (node->op == OP_OR) {
		split(clauses, rule, given, node->left);
		split(clauses, rule, given, node->right);
	} else if (node->op == OP_AND &&
		   (node->right->op == OP_AND || count_alternatives(node->right) >= TABLE_ROWS)) {
		split(clauses, rule, node_both(given, node->left), node->right);
	} else {
		add_clause(clauses, rule, node_both(given, node));
	}
}

/* Writes the tables, and returns how many. What is in none stays in @chain, in order. */
static size_t write_tables(FILE *out, const struct ruleset *rules, struct clauses *chain)
{
	size_t *group_of = need(calloc(chain->count + 1, sizeof(*group_of))), group_count = 0,
	       tables = 0, kept = 0;
	struct clauses *groups = need(calloc(chain->count + 1, sizeof(*groups)));
	json_t *shapes = need(json_object());

	for (size_t i = 0; i < chain->count; i++) {
		char *shape = take_shape(&chain->items[i]);

		if (!json_object_get(shapes, shape))
			json_object_set_new(shapes, shape, json_integer((json_int_t)group_count++));
		group_of[i] = json_integer_value(json_object_get(shapes, shape));
		APPEND(groups[group_of[i]].items, groups[group_of[i]].count, chain->items[i]);
		free(shape);
	}
	for (size_t g = 0; g < group_count; g++) {
		if (groups[g].count >= TABLE_ROWS && tables < MAX_TABLES) {
			write_table(out, rules->subsystem->name, tables++, groups[g].items,
				    groups[g].count);
			groups[g].count = 0;
		}
		free(groups[g].items);
	}
	for (size_t i = 0; i < chain->count; i++)
		if (groups[group_of[i]].count)
			chain->items[kept++] = chain->items[i];
	chain->count = kept;
	json_decref(shapes);
	free(groups);
	free(group_of);
	return tables;
}

/* Defines decide(rule), for a rule that a table has found. */
static void write_decide(FILE *out, const struct ruleset *rules)
{
	size_t offset = 0;

	fputs("static const __u16 name_at[] = {", out);
	for (size_t i = 0; i < rules->count; i++) {
		offset = i % NAMES_PER_STRING ? offset : 0;
		fprintf(out, "%zu,", rules->rules[i].drops ? offset + 1 : 0);
		offset += strlen(rules->rules[i].name) + 1;
	}
	fprintf(out,
		"};\nstatic __noinline int decide(__u32 rule)\n{\n"
		"\t__u32 at = LBM_RULES_AT(name_at, rule)[0];\n\n"
		"\tif (!at)\n\t\treturn LBM_ALLOW;\n\tswitch (rule / %d) {\n",
		NAMES_PER_STRING);
	for (size_t i = 0; i < rules->count; i++) {
		const char *name = rules->rules[i].name;

		if (i % NAMES_PER_STRING == 0)
			fprintf(out, "\tcase %zu: lbm_pick_reason(", i / NAMES_PER_STRING);
		write_string(out, (struct bytes){ (const uint8_t *)name, strlen(name) });
		fputs(" LBM_REASON_END\n", out);
		if ((i + 1) % NAMES_PER_STRING == 0 || i + 1 == rules->count)
			fputs(", at - 1); __asm__ volatile(\"\" :: \"i\"(__COUNTER__)); break;\n",
			      out);
	}
	fputs("\t}\n\treturn LBM_DROP;\n}\n", out);
}

static void write_verdict(FILE *out, bool drops, const char *name)
{
	if (drops) {
		fputs("lbm_drop(", out);
		write_string(out, (struct bytes){ (const uint8_t *)name, strlen(name) });
		fputc(')', out);
	} else {
		fputs("LBM_ALLOW", out);
	}
}

static void write_chain(FILE *out, const struct ruleset *rules, const struct clauses *chain,
			bool has_tables)
{
	write_gate(out, chain->items, chain->count);
	for (const struct clause *clause = chain->items; clause < chain->items + chain->count;
	     clause++) {
		fputs("\tif (", out);
		write_expression(out, clause->condition);
		fputs(") {\n", out);
		if (has_tables)
			fprintf(out, "\t\tif (best < %zu)\n\t\t\tgoto unmatched;\n", clause->rule);
		fputs("\t\treturn ", out);
		write_verdict(out, rules->rules[clause->rule].drops,
			      rules->rules[clause->rule].name);
		fputs(";\n\t}\n\tLBM_RULES_REREAD();\n", out);
	}
	fputs("unmatched:\n", out);
	if (has_tables)
		fputs("\tif (best != LBM_RULES_NONE)\n\t\treturn decide(best);\n", out);
}

void rules_write_c(FILE *out, const struct ruleset *rules, const char *filter_name,
		   bool every_packet)
{
	struct clauses chain = {};
	size_t tables;

	for (size_t i = 0; i < rules->count; i++)
		split(&chain, i, NULL, rules->rules[i].condition);
	fputs("#include <lbm/rules_runtime.h>\n", out);
	tables = write_tables(out, rules, &chain);
	if (chain.count > RULES_MAX_SHAPES)
		die("%s has %zu rules or alternatives that are each of a form of their own, and the limit is %d; split it",
		    rules->path, chain.count, RULES_MAX_SHAPES);
	if (tables)
		write_decide(out, rules);

	fprintf(out, "LBM_FILTER(%s, %s, ", rules->subsystem->name, filter_name);
	write_wants(out, rules, every_packet);
	fputs(")\n{\n\t__u32 best = LBM_RULES_NONE;\n\n", out);
	for (size_t t = 0; t < tables; t++)
		fprintf(out, "\tbest = table_%zu(ctx, best);\n", t);
	write_chain(out, rules, &chain, tables);
	if (rules->default_drops && rules->subsystem->spared) {
		fputs("\tif (", out);
		write_expression(out, rules->subsystem->spared);
		fputs(")\n\t\treturn LBM_ALLOW;\n", out);
	}
	fputs("\treturn ", out);
	write_verdict(out, rules->default_drops, "default");
	fputs(";\n}\n", out);
	free(chain.items);
}
