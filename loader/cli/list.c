// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "commands.h"

static const char usage[] =
	"usage: lbm list [--available] [--json]\n\n"
	"Shows each loaded filter, the packets that it judged and dropped, whether\n"
	"it may change their bytes and how many it changed, and its drops by reason or\n"
	"rule. The source of a native filter is its module.\n\n"
	"  --available  show the packs and their parameters instead; needs no root\n";

static json_t *describe(const struct lbm_filter_status *filter)
{
	return json_pack("{so so so so so sI sI sI so sI sI sb sb sI sb sb}", "name",
			 json_text(filter->name), "subsystem", json_text(filter->subsystem),
			 "wants", json_text(filter->wants), "source", json_text(filter->source),
			 "settings", json_text(filter->settings), "packets",
			 (json_int_t)filter->packets, "dropped", (json_int_t)filter->dropped,
			 "faults", (json_int_t)filter->faults, "last_reason",
			 json_text(filter->last_reason), "budget", (json_int_t)filter->budget,
			 "prog_id", (json_int_t)filter->prog_id, "native", filter->native,
			 "changes", filter->changes, "changed", (json_int_t)filter->changed,
			 "audit", filter->audit, "transient", filter->transient);
}

/* Also adds them to @all. */
static json_t *describe_reasons(const struct lbm_snapshot *snapshot, size_t filter, json_t *all)
{
	json_t *reasons = need(json_array());
	const char *text;
	uint64_t dropped;

	for (size_t i = 0; (text = lbm_snapshot_reason(snapshot, filter, i, &dropped)); i++)
		json_array_append_new(
			reasons,
			json_pack("{so so sI}", "filter",
				  json_text(lbm_snapshot_filter(snapshot, filter)->name), "reason",
				  json_text(text), "dropped", (json_int_t)dropped));
	/* The table of filters says all that there is to say of a single one. */
	if (json_array_size(reasons) > 1)
		json_array_extend(all, reasons);
	return reasons;
}

static bool any_has(const json_t *rows, const char *key)
{
	const json_t *row;
	size_t i;

	json_array_foreach(rows, i, row)
		if (json_is_true(json_object_get(row, key)))
			return true;
	return false;
}

/* What is rare gets a column only if some filter has it. */
static void print_filters(const json_t *rows)
{
	static const struct {
		const char *key, *only_with;
	} all[] = { { "name" },
		    { "subsystem" },
		    { "wants" },
		    { "packets" },
		    { "dropped" },
		    { "changes", "changes" },
		    { "changed", "changes" },
		    { "audit", "audit" },
		    { "transient", "transient" },
		    { "native", "native" },
		    { "source" },
		    { "settings" },
		    { "last_reason" } };
	struct words columns = {};

	for (size_t i = 0; i < ARRAY_SIZE(all); i++)
		if (!all[i].only_with || any_has(rows, all[i].only_with))
			words_add(&columns, all[i].key);
	print_table(rows, columns.items);
	free(columns.items);
}

static int list_loaded(bool json)
{
	struct lbm_snapshot *snapshot = take_snapshot();
	const struct lbm_filter_status *filter;
	json_t *rows = need(json_array()), *reasons = need(json_array());

	for (size_t i = 0; (filter = lbm_snapshot_filter(snapshot, i)); i++) {
		json_t *row = need(describe(filter));

		json_object_set_new(row, "reasons", describe_reasons(snapshot, i, reasons));
		json_array_append_new(rows, row);
	}
	if (json)
		print_json(json_incref(rows));
	else if (json_array_size(rows))
		print_filters(rows);
	else
		puts("No filters are loaded.");
	if (!json && json_array_size(reasons)) {
		putchar('\n');
		print_table(reasons, (const char *const[]){ "filter", "dropped", "reason", NULL });
	}
	json_decref(reasons);
	json_decref(rows);
	lbm_snapshot_free(snapshot);
	return EXIT_SUCCESS;
}

int command_list(int argc, char **argv)
{
	bool available = take_flag(&argc, argv, "--available");
	bool json = wants_json(argc, argv, 0, usage);

	return available ? list_available(json) : list_loaded(json);
}
