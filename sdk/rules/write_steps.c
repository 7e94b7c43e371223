// SPDX-License-Identifier: GPL-2.0
/* Rules as data, for a host with no compiler. Each step is written after those that follow it. */
#include <lbm/abi.h>
#include <sys/param.h>

#include "parser.h"
#include "steps.h"

struct writer {
	const struct ruleset *rules;
	struct step *steps;
	uint32_t *costs; /* the most that a run from each step can spend */
	size_t count, cost_count;
	FILE *texts, *names;
};

/* Where to go on. */
struct ways {
	uint32_t inside, outside;
};

static uint32_t write_test(struct writer *writer, const struct node *node, unsigned int slot,
			   struct ways ways);

static uint32_t add(struct writer *writer, struct step step, unsigned int slot, struct ways ways)
{
	uint32_t cost = step.op == OP_NUMBER || step.op >= OP_EQ ? 1 :
								   2 + (step.op == OP_TEXT_SAME);

	if (slot >= STEP_SLOTS - 1)
		die("%s has a rule that is nested too deeply", writer->rules->path);
	if (step.op < STEP_ALLOW)
		cost += MAX(writer->costs[ways.inside], writer->costs[ways.outside]);
	if (cost > STEPS_MAX_COST)
		die("%s is too long: a device could meet more than the limit of %d comparisons; "
		    "name devices by their hash alone",
		    writer->rules->path, STEPS_MAX_COST / 2);
	step.slot = slot;
	step.inside = ways.inside;
	step.outside = ways.outside;
	APPEND(writer->costs, writer->cost_count, cost);
	APPEND(writer->steps, writer->count, step);
	return writer->count - 1;
}

static uint32_t add_verdict(struct writer *writer, bool drops, const char *name)
{
	struct step step = { .op = drops ? STEP_DROP : STEP_ALLOW, .at = ftell(writer->names) };

	fprintf(writer->names, "%s" LBM_REASON_END, name);
	return add(writer, step, 0, (struct ways){});
}

/* Padded to whole words. Returns the first. */
static uint32_t add_text(struct writer *writer, struct bytes text)
{
	uint32_t word = ftell(writer->texts) / sizeof(uint64_t);

	fwrite(text.data, 1, text.size, writer->texts);
	fwrite(&(uint64_t){ 0 }, 1, sizeof(uint64_t) - text.size % sizeof(uint64_t), writer->texts);
	return word;
}

static uint32_t add_constant(struct writer *writer, int64_t number, unsigned int slot,
			     uint32_t next)
{
	return add(writer, (struct step){ number, .op = OP_NUMBER }, slot,
		   (struct ways){ next, next });
}

/* Leaves the number in @slot, and may use the higher ones. */
static uint32_t write_number_in(struct writer *writer, const struct node *node, unsigned int slot,
				struct range range, struct ways ways);

static uint32_t write_number(struct writer *writer, const struct node *node, unsigned int slot,
			     uint32_t next)
{
	if (node->op == OP_NUMBER)
		return add_constant(writer, node->number, slot, next);
	return write_number_in(writer, node, slot, (struct range){}, (struct ways){ next, next });
}

static uint32_t write_number_in(struct writer *writer, const struct node *node, unsigned int slot,
				struct range range, struct ways ways)
{
	struct step step = { range.low, range.high, .op = node->op };
	uint32_t next;

	if (node->op == OP_FIELD || node->op == OP_ELEMENT) {
		const struct field *field = node->field;

		step.op = OP_FIELD;
		step.field = field->index;
		step.is_signed = node->op == OP_FIELD && field->min < 0;
		step.size = node->op == OP_FIELD ? field->size : field->type == FIELD_LIST ? 4 : 1;
		step.at = node->number * step.size;
		return add(writer, step, slot, ways);
	}
	if (node->op >= OP_EQ) {
		next = write_number(writer, node->right, slot + 1, add(writer, step, slot, ways));
		return write_number(writer, node->left, slot, next);
	}
	next = add(writer, (struct step){ range.low, range.high, .op = OP_NUMBER, .size = 1 }, slot,
		   ways);
	if (node->op == OP_NUMBER)
		return add_constant(writer, node->number, slot, next);
	ways.inside = add_constant(writer, 1, slot, next);
	ways.outside = add_constant(writer, 0, slot, next);
	return write_test(writer, node, slot, ways);
}

/* A binary search, of the number that is in @slot. */
static uint32_t write_search(struct writer *writer, const struct range *ranges, size_t count,
			     unsigned int slot, struct ways ways)
{
	struct step step = { ranges->low, ranges->high, .op = OP_NUMBER, .size = 1 };
	struct ways halves = ways;
	size_t half = count / 2;

	if (half) {
		step.low = ranges[half].low;
		step.high = INT64_MAX;
		halves.inside = write_search(writer, ranges + half, count - half, slot, ways);
		halves.outside = write_search(writer, ranges, half, slot, ways);
	}
	return add(writer, step, slot, halves);
}

static struct step step_on(enum op op, const struct field *field)
{
	return (struct step){ .op = op, .field = field->index, .size = field->size };
}

static uint32_t write_test(struct writer *writer, const struct node *node, unsigned int slot,
			   struct ways ways)
{
	struct ways swapped = { ways.outside, ways.inside };
	struct step step;

	switch (node->op) {
	case OP_NUMBER:
		return node->number ? ways.inside : ways.outside;
	case OP_NOT:
		return write_test(writer, node->left, slot, swapped);
	case OP_AND:
		ways.inside = write_test(writer, node->right, slot, ways);
		return write_test(writer, node->left, slot, ways);
	case OP_OR:
		ways.outside = write_test(writer, node->right, slot, ways);
		return write_test(writer, node->left, slot, ways);
	case OP_TEXT_IS:
	case OP_TEXT_HAS:
		step = step_on(node->op, node->field);
		step.at = add_text(writer, node->bytes);
		step.high = (int64_t)node->bytes.size;
		return add(writer, step, slot, ways);
	case OP_TEXT_SAME:
		step = step_on(node->op, node->left->field);
		step.at = node->right->field->index;
		step.high = node->right->field->size;
		return add(writer, step, slot, ways);
	case OP_ANY:
		step = step_on(node->op, node->field);
		step.low = node->left->number;
		step.high = node->right->number;
		return write_number(writer, node_field(node->field->count), slot,
				    add(writer, step, slot, ways));
	case OP_IN:
		return write_number(writer, node->left, slot,
				    write_search(writer, node->ranges, node->range_count, slot,
						 ways));
	default:
		break;
	}
	if (node->op == OP_EQ && node->right->op == OP_NUMBER)
		return write_number_in(writer, node->left, slot,
				       (struct range){ node->right->number, node->right->number },
				       ways);
	return write_number_in(writer, node, slot, (struct range){}, swapped);
}

struct steps rules_write_steps(const struct ruleset *rules)
{
	struct writer writer = { rules };
	struct steps steps;
	uint32_t next;

	writer.texts = need(open_memstream((char **)&steps.texts.data, &steps.texts.size));
	writer.names = need(open_memstream((char **)&steps.names.data, &steps.names.size));
	next = add_verdict(&writer, rules->default_drops, "default");
	if (rules->default_drops)
		next = write_test(&writer, rules->subsystem->spared, 0,
				  (struct ways){ add_verdict(&writer, false, "default"), next });
	for (size_t i = rules->count; i--;) {
		const struct rule *rule = &rules->rules[i];

		next = write_test(&writer, rule->condition, 0,
				  (struct ways){ add_verdict(&writer, rule->drops, rule->name),
						 next });
	}
	add_constant(&writer, 0, 0, next);
	/* The pack copies a text whole, whatever its length. */
	fwrite((char[STEP_TEXT_SIZE]){ 0 }, 1, STEP_TEXT_SIZE, writer.texts);
	fputc('\0', writer.names);
	if (fclose(writer.texts) || fclose(writer.names))
		need(NULL);
	steps.steps = (struct bytes){ (uint8_t *)writer.steps, writer.count * sizeof(struct step) };
	free(writer.costs);
	return steps;
}
