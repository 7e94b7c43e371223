// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "commands.h"

static const char usage[] =
	"usage: lbm status [--json | --prometheus]\n\n"
	"Shows each loaded subsystem, whether its hooks are armed, and the packets\n"
	"that its filters judged and dropped since its module was loaded.\n\n"
	"  --prometheus  those and each filter's counters, for node_exporter's textfile collector\n";

/* Of one subsystem, or with NULL of all. */
static json_int_t count_filters(const struct lbm_snapshot *snapshot, const char *subsystem)
{
	const struct lbm_filter_status *filter;
	json_int_t count = 0;

	for (size_t i = 0; (filter = lbm_snapshot_filter(snapshot, i)); i++)
		count += !subsystem || !strcmp(filter->subsystem, subsystem);
	return count;
}

json_t *list_words(const char *text)
{
	char *copy = need(strdup(text)), *rest = copy, *word;
	json_t *words = json_array();

	while ((word = strsep(&rest, " ")))
		if (*word)
			json_array_append_new(words, json_text(word));
	free(copy);
	return words;
}

static void warn_of_uncovered(const json_t *rows)
{
	const json_t *row, *name;
	size_t i, j;

	json_array_foreach(rows, i, row)
		json_array_foreach(json_object_get(row, "uncovered"), j, name)
			printf("\nNo hook covers %s: filters do not see its packets.\n",
			       json_string_value(name));
}

static json_t *describe(const struct lbm_snapshot *snapshot,
			const struct lbm_subsystem_status *subsystem)
{
	return json_pack("{so sb sI sI sI sI sI sI so}", "name", json_text(subsystem->name),
			 "armed", subsystem->armed, "filters",
			 count_filters(snapshot, subsystem->name), "packets",
			 (json_int_t)subsystem->packets, "dropped", (json_int_t)subsystem->dropped,
			 "uninspected", (json_int_t)subsystem->uninspected, "lost",
			 (json_int_t)subsystem->lost, "unlogged", (json_int_t)subsystem->unlogged,
			 "uncovered", list_words(subsystem->uncovered));
}

static void print_policy(const struct lbm_policy_status *policy)
{
	printf("Policy generation %" PRIu64 "%s\n", policy->generation,
	       policy->locked ? ", locked until reboot" : "");
	if (!policy->enforcing)
		puts("Enforcement is off: filters count and log, and drop nothing.");
	if (policy->unconfirmed)
		printf("The last change is undone in %u seconds, unless `lbm confirm` follows.\n",
		       policy->rollback_seconds);
	putchar('\n');
}

static void print_status(const struct lbm_snapshot *snapshot, bool json)
{
	static const char *const columns[] = { "name",	  "armed",	 "filters", "packets",
					       "dropped", "uninspected", NULL };
	const struct lbm_policy_status *policy = lbm_snapshot_policy(snapshot);
	const struct lbm_subsystem_status *subsystem;
	json_t *rows = need(json_array());

	for (size_t i = 0; (subsystem = lbm_snapshot_subsystem(snapshot, i)); i++)
		json_array_append_new(rows, need(describe(snapshot, subsystem)));
	if (json) {
		print_json(json_pack("{sI sb sb si sI sO}", "generation",
				     (json_int_t)policy->generation, "enforcing", policy->enforcing,
				     "locked", policy->locked, "rollback_seconds",
				     policy->rollback_seconds, "filters",
				     count_filters(snapshot, NULL), "subsystems", rows));
	} else if (json_array_size(rows)) {
		print_policy(policy);
		print_table(rows, columns);
		warn_of_uncovered(rows);
	} else {
		puts("No subsystem is loaded; run `modprobe lbm_usb`.");
	}
	json_decref(rows);
}

int command_status(int argc, char **argv)
{
	bool prometheus = take_flag(&argc, argv, "--prometheus");
	bool json = wants_json(argc, argv, 0, usage);
	struct lbm_snapshot *snapshot;

	if (json && prometheus)
		die_of_usage(usage, "choose one of --json and --prometheus");
	snapshot = take_snapshot();
	if (prometheus)
		print_prometheus(snapshot);
	else
		print_status(snapshot, json);
	lbm_snapshot_free(snapshot);
	return EXIT_SUCCESS;
}
