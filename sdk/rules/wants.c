// SPDX-License-Identifier: GPL-2.0
/* The kinds and directions of packet that a file could drop. It need see no others. */
#include <lbm/abi.h>

#include "writer.h"

static bool find_fact(const struct node *facts, const struct field *field, int64_t *value)
{
	if (facts->op == OP_AND)
		return find_fact(facts->left, field, value) ||
		       find_fact(facts->right, field, value);
	*value = facts->right->number;
	return facts->left->field == field;
}

/* Whether @facts settle the value. */
static bool is_known(const struct node *node, const struct node *facts, int64_t *value)
{
	int64_t left = 0, right = 0, decisive = node->op == OP_OR;
	bool has_left, has_right;

	*value = node->number;
	if (node->op == OP_FIELD)
		return find_fact(facts, node->field, value);
	if (node->op < OP_NOT)
		return node->op == OP_NUMBER;
	has_left = is_known(node->left, facts, &left);
	if (node->op == OP_NOT) {
		*value = !left;
		return has_left;
	}
	has_right = is_known(node->right, facts, &right);
	if (node->op != OP_AND && node->op != OP_OR) {
		*value = rules_calculate(node->op, left, right);
		return has_left && has_right;
	}
	*value = decisive;
	if ((has_left && left == decisive) || (has_right && right == decisive))
		return true;
	*value = !decisive;
	return has_left && has_right;
}

static bool could_drop(const struct ruleset *rules, struct node *kind_facts, int direction)
{
	struct node *facts =
		node_both(kind_facts, node_binary(OP_EQ, node_field(rules->subsystem->direction),
						  node_number(direction)));

	for (size_t i = 0; i < rules->count; i++) {
		int64_t matches;
		bool known = is_known(rules->rules[i].condition, facts, &matches);

		if (known ? matches : rules->rules[i].drops)
			return rules->rules[i].drops;
	}
	return rules->default_drops;
}

void write_wants(FILE *out, const struct ruleset *rules, bool every_packet)
{
	const struct subsystem *subsystem = rules->subsystem;
	int directions = 0;

	if (!rules->judges_packets || every_packet) {
		fprintf(out, "%d",
			(rules->judges_packets ? LBM_ALL : 0) | (rules->names_bind ? LBM_BIND : 0));
		return;
	}
	for (int direction = LBM_RX; direction <= LBM_TX; direction++) {
		if (!subsystem->kind_count && could_drop(rules, NULL, direction))
			directions |= direction;
		for (size_t k = 0; k < subsystem->kind_count; k++) {
			if (could_drop(rules, subsystem->kinds[k].facts, direction)) {
				fprintf(out, "%s | ", subsystem->kinds[k].macro);
				directions |= direction;
			}
		}
	}
	if (rules->judges_bindings && could_drop(rules, NULL, LBM_BIND))
		directions |= LBM_BIND;
	fprintf(out, "%d", directions);
}
