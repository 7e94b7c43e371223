// SPDX-License-Identifier: GPL-2.0
/* The policy and its counters in Prometheus's text format. */
#include <stdlib.h>
#include <string.h>

#include "commands.h"

enum metric {
	ENFORCING,
	LOCKED,
	UNCONFIRMED,
	GENERATION,
	ARMED,
	FILTERS,
	UNCOVERED,
	PACKETS,
	DROPPED,
	UNINSPECTED,
	LOST,
	UNLOGGED,
	FILTER_PACKETS,
	FILTER_DROPPED,
	FILTER_FAULTS,
	FILTER_CHANGED,
	REASON_DROPPED,
	METRICS,
};

/* Those whose names end in _total are counters. */
static const struct {
	const char *name, *help;
} metrics[METRICS] = {
	[ENFORCING] = { "enforcing", "1 unless every filter only audits." },
	[LOCKED] = { "locked", "1 if the policy is locked until reboot." },
	[UNCONFIRMED] = { "unconfirmed", "1 while a change waits for lbm confirm." },
	[GENERATION] = { "policy_changes_total", "Changes of the policy." },
	[ARMED] = { "armed", "1 if the subsystem's packet hooks are in place." },
	[FILTERS] = { "filters", "Loaded filters." },
	[UNCOVERED] = { "uncovered", "1 for an attached controller that no hook covers." },
	[PACKETS] = { "packets_total", "Packets and bindings that a filter wanted." },
	[DROPPED] = { "dropped_total", "Dropped packets and refused bindings." },
	[UNINSPECTED] = { "uninspected_total", "Drops of what could not be shown to the filters." },
	[LOST] = { "events_lost_total", "Events that a monitor had no room for." },
	[UNLOGGED] = { "events_unlogged_total", "Events past the kernel log's rate limit." },
	[FILTER_PACKETS] = { "filter_packets_total", "Packets and bindings that it wanted." },
	[FILTER_DROPPED] = { "filter_dropped_total",
			     "Those that it dropped, or in audit would have." },
	[FILTER_FAULTS] = { "filter_faults_total", "Drops because it could not finish." },
	[FILTER_CHANGED] = { "filter_changed_total", "Packets that it asked to change." },
	[REASON_DROPPED] = { "reason_dropped_total", "A filter's drops, by reason or rule." },
};

/* For each metric, its values by their labels. */
struct samples {
	json_t *of[METRICS];
};

/* Two filters can share a name, and two reasons their text, but no series may come twice. */
static void add(struct samples *samples, enum metric metric, const char *labels, uint64_t value)
{
	json_t *values = samples->of[metric] = samples->of[metric] ?: need(json_object());
	json_int_t earlier = json_integer_value(json_object_get(values, labels));

	json_object_set_new(values, labels, json_integer(earlier + (json_int_t)value));
}

/* In printable text, JSON escapes just what Prometheus does. */
static char *with_label(const char *labels, const char *name, const char *value)
{
	json_t *text = need(json_text(value));
	char *quoted = need(json_dumps(text, JSON_ENCODE_ANY));
	char *result = text_of("%s%s%s=%s", labels, *labels ? "," : "", name, quoted);

	free(quoted);
	json_decref(text);
	return result;
}

static void add_with_label(struct samples *samples, enum metric metric, const char *labels,
			   const char *name, const char *text, uint64_t value)
{
	char *all = with_label(labels, name, text);

	add(samples, metric, all, value);
	free(all);
}

static void add_subsystem(struct samples *samples, const struct lbm_subsystem_status *subsystem)
{
	char *labels = with_label("", "subsystem", subsystem->name);
	json_t *uncovered = list_words(subsystem->uncovered), *name;
	size_t i;

	add(samples, ARMED, labels, subsystem->armed);
	add(samples, FILTERS, labels, 0);
	add(samples, PACKETS, labels, subsystem->packets);
	add(samples, DROPPED, labels, subsystem->dropped);
	add(samples, UNINSPECTED, labels, subsystem->uninspected);
	add(samples, LOST, labels, subsystem->lost);
	add(samples, UNLOGGED, labels, subsystem->unlogged);
	json_array_foreach(uncovered, i, name)
		add_with_label(samples, UNCOVERED, labels, "controller", json_string_value(name),
			       1);
	json_decref(uncovered);
	free(labels);
}

static void add_filter(struct samples *samples, const struct lbm_snapshot *snapshot, size_t index)
{
	const struct lbm_filter_status *filter = lbm_snapshot_filter(snapshot, index);
	char *subsystem = with_label("", "subsystem", filter->subsystem);
	char *named = with_label(subsystem, "filter", filter->name);
	char *labels = with_label(named, "mode", filter->audit ? "audit" : "enforce");
	const char *reason;
	uint64_t dropped;

	add(samples, FILTERS, subsystem, 1);
	add(samples, FILTER_PACKETS, labels, filter->packets);
	add(samples, FILTER_DROPPED, labels, filter->dropped);
	add(samples, FILTER_FAULTS, labels, filter->faults);
	add(samples, FILTER_CHANGED, labels, filter->changed);
	for (size_t i = 0; (reason = lbm_snapshot_reason(snapshot, index, i, &dropped)); i++)
		add_with_label(samples, REASON_DROPPED, labels, "reason", reason, dropped);
	free(labels);
	free(named);
	free(subsystem);
}

static void print_metric(enum metric metric, json_t *values)
{
	const char *name = metrics[metric].name, *labels;
	const json_t *value;

	printf("# HELP lbm_%s %s\n# TYPE lbm_%s %s\n", name, metrics[metric].help, name,
	       strstr(name, "_total") ? "counter" : "gauge");
	json_object_foreach(values, labels, value)
		printf("lbm_%s%s%s%s %" JSON_INTEGER_FORMAT "\n", name, *labels ? "{" : "", labels,
		       *labels ? "}" : "", json_integer_value(value));
}

void print_prometheus(const struct lbm_snapshot *snapshot)
{
	const struct lbm_policy_status *policy = lbm_snapshot_policy(snapshot);
	struct samples samples = {};

	add(&samples, ENFORCING, "", policy->enforcing);
	add(&samples, LOCKED, "", policy->locked);
	add(&samples, UNCONFIRMED, "", !!policy->unconfirmed);
	add(&samples, GENERATION, "", policy->generation);
	for (size_t i = 0; lbm_snapshot_subsystem(snapshot, i); i++)
		add_subsystem(&samples, lbm_snapshot_subsystem(snapshot, i));
	for (size_t i = 0; lbm_snapshot_filter(snapshot, i); i++)
		add_filter(&samples, snapshot, i);
	for (enum metric metric = 0; metric < METRICS; metric++) {
		if (samples.of[metric])
			print_metric(metric, samples.of[metric]);
		json_decref(samples.of[metric]);
	}
}
