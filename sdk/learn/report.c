// SPDX-License-Identifier: GPL-2.0
/* What was learned, and how far it can be trusted. */
#include "learn.h"

#define ENOUGH_TRACES 3

struct score {
	u64 packets, dropped;
};

/* A filter lets be the devices of which it has learned nothing. */
static bool is_in_scope(const struct policy *policy, const struct message *message)
{
	for (u32 i = 1; i < policy->corpus->messages->len; i++)
		if (policy->allowances[i].packets &&
		    in_same_scope(message_at(policy->corpus, i), message))
			return true;
	return false;
}

static void judge(const struct policy *policy, const struct trace *trace, struct score *score)
{
	for (guint i = 0; i < trace->shapes->len; i++) {
		const struct shape *shape = trace->shapes->pdata[i];

		if (policy_allows(policy, shape)) {
			score->packets += shape->count;
		} else if (is_in_scope(policy, message_at(policy->corpus, shape->message))) {
			score->packets += shape->count;
			score->dropped += shape->count;
		}
	}
}

/* Each trace is judged by a policy from the @size that follow it, in a circle. */
static struct score held_out(const struct corpus *corpus, guint size)
{
	const GPtrArray *traces = corpus->traces;
	struct trace copies[MAX_TRACES], *training[MAX_TRACES];
	struct score score = {};

	for (guint out = 0; out < traces->len; out++) {
		struct policy policy;

		for (guint i = 0; i < size; i++) {
			const struct trace *trace = traces->pdata[(out + 1 + i) % traces->len];

			copies[i] = (struct trace){ trace->shapes };
			training[i] = &copies[i];
		}
		policy = policy_of(corpus, training, size);
		judge(&policy, traces->pdata[out], &score);
		policy_free(&policy);
	}
	return score;
}

/* Its last point leaves one out, and is @last. */
static json_t *learning_curve(const struct corpus *corpus, struct score *last)
{
	guint most = corpus->traces->len - 1;
	json_t *curve = json_array();

	for (guint size = 1; size <= most; size = size < most ? MIN(2 * size, most) : most + 1) {
		*last = held_out(corpus, size);
		if (!last->packets)
			continue;
		json_array_append_new(curve, json_pack("{si sI sI}", "learned_from", size,
						       "packets", (json_int_t)last->packets,
						       "dropped", (json_int_t)last->dropped));
	}
	return curve;
}

static bool shows_scope(const struct corpus *corpus, const struct trace *trace,
			const struct message *first)
{
	for (guint i = 0; i < trace->shapes->len; i++) {
		const struct shape *shape = trace->shapes->pdata[i];

		if (in_same_scope(message_at(corpus, shape->message), first))
			return true;
	}
	return false;
}

static json_t *describe_scope(const struct policy *policy, const struct message *first,
			      json_t *doubts)
{
	g_autofree char *name = scope_name(first->family->grammar, first->scope);
	const struct corpus *corpus = policy->corpus;
	int messages = 0, steps = 0, traces = 0;
	json_int_t packets = 0, outliers = 0;

	for (u32 i = 1; i < corpus->messages->len; i++) {
		const struct allowance *allowance = &policy->allowances[i];

		if (!in_same_scope(message_at(corpus, i), first))
			continue;
		messages++;
		steps += !is_unlimited(allowance->columns[PREVIOUS]);
		packets += (json_int_t)allowance->packets;
		outliers += (json_int_t)allowance->outliers;
	}
	for (guint i = 0; i < corpus->traces->len; i++)
		traces += shows_scope(corpus, corpus->traces->pdata[i], first);
	if (traces < ENOUGH_TRACES)
		json_array_append_new(
			doubts, json_sprintf("%s is in %d capture%s, and needs at least %d", name,
					     traces, traces == 1 ? "" : "s", ENOUGH_TRACES));
	return json_pack("{ss ss si sI si si sI}", "subsystem", first->family->grammar->subsystem,
			 "name", name, "captures", traces, "packets", packets, "messages", messages,
			 "ordered", steps, "outliers", outliers);
}

json_t *report_of(const struct policy *policy, u64 incomplete)
{
	const struct corpus *corpus = policy->corpus;
	g_autoptr(GPtrArray) firsts = messages_by_scope(corpus);
	json_t *scopes = json_array(), *doubts = json_array(), *curve;
	struct score training = {}, left_out = {};

	for (guint i = 0; i < firsts->len; i++)
		json_array_append_new(scopes, describe_scope(policy, firsts->pdata[i], doubts));
	for (guint i = 0; i < corpus->traces->len; i++)
		judge(policy, corpus->traces->pdata[i], &training);
	curve = learning_curve(corpus, &left_out);
	if (left_out.dropped)
		json_array_append_new(doubts, json_sprintf("captures that were left out lost %llu "
							   "of %llu packets",
							   left_out.dropped, left_out.packets));
	if (incomplete)
		json_array_append_new(doubts, json_sprintf("%llu packets were cut short, or lack "
							   "their direction or connection's start",
							   incomplete));
	return json_pack("{si so sI so so}", "captures", corpus->traces->len, "scopes", scopes,
			 "pruned", (json_int_t)training.dropped, "held_out", curve,
			 "too_little_data", doubts);
}

static json_int_t number_in(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

static void print_curve(const json_t *curve)
{
	json_t *point;
	size_t i;

	if (json_array_size(curve))
		puts("\nFalse positives, with each capture left out in turn:\n"
		     "learned from    packets    dropped      rate");
	json_array_foreach(curve, i, point) {
		json_int_t packets = number_in(point, "packets");
		json_int_t dropped = number_in(point, "dropped");

		printf("%12lld %10lld %10lld %8.3f%%\n", number_in(point, "learned_from"), packets,
		       dropped, 100 * (double)dropped / (double)packets);
	}
}

void report_print(const json_t *report)
{
	const json_t *doubts = json_object_get(report, "too_little_data");
	json_t *each;
	size_t i;

	puts("for        captures    packets  messages  ordered  outliers");
	json_array_foreach(json_object_get(report, "scopes"), i, each)
		printf("%-10s %8lld %10lld %9lld %8lld %9lld\n",
		       json_string_value(json_object_get(each, "name")),
		       number_in(each, "captures"), number_in(each, "packets"),
		       number_in(each, "messages"), number_in(each, "ordered"),
		       number_in(each, "outliers"));
	print_curve(json_object_get(report, "held_out"));
	putchar('\n');
	if (number_in(report, "pruned"))
		printf("The filter drops %lld outliers of these captures.\n",
		       number_in(report, "pruned"));
	json_array_foreach(doubts, i, each)
		printf("Too little data: %s.\n", json_string_value(each));
	if (json_array_size(doubts))
		puts("Expect it to drop good traffic. Record more sessions, and add them with --update.");
}
