// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include <lbm/abi.h>

#include "commands.h"

static const char usage[] =
	"usage: lbm inspect [--json] FILTER\n\n"
	"Shows a file's filters, with the packets that each wants, the fields that it\n"
	"reads and the helpers that it calls, and the file's parameters and maps. It needs\n"
	"no root and no module.\n\n"
	"  --json            print one object\n" COMPILE_HELP;

static json_t *describe_names(const char *const *names)
{
	json_t *list = need(json_array());

	while (*names)
		json_array_append_new(list, json_text(*names++));
	return list;
}

static json_t *describe_filters(struct lbm_object *object)
{
	json_t *filters = need(json_array());

	for (size_t i = 0; lbm_object_filter(object, i); i++) {
		const struct lbm_filter_info *filter;

		check(lbm_object_filter_info(object, i, &filter), false);
		json_array_append_new(filters, json_pack("{so so so sb so so}", "name",
							 json_text(filter->name), "subsystem",
							 json_text(filter->subsystem), "wants",
							 json_text(filter->wants_text), "changes",
							 !!(filter->wants & LBM_CHANGES), "fields",
							 describe_names(filter->fields), "helpers",
							 describe_names(filter->helpers)));
	}
	return filters;
}

/* As C writes it, or null. */
static json_t *describe_type(const struct lbm_type *type)
{
	char *bounds = need(strdup("")), *text;
	const char *keyword;
	json_t *value;

	for (; type && type->element && !*type->name; type = type->element) {
		text = text_of("%s[%u]", bounds, type->count);
		free(bounds);
		bounds = text;
	}
	keyword = type && type->members ? (type->kind == LBM_TYPE_UNION ? "union " : "struct ") :
					  "";
	text = type ? text_of("%s%s%s", keyword, *type->name ? type->name : "(unnamed)", bounds) :
		      NULL;
	value = text ? json_text(text) : json_null();
	free(bounds);
	free(text);
	return value;
}

static json_t *describe_maps(const struct lbm_object *object)
{
	json_t *maps = need(json_array());
	const struct lbm_map_info *map;

	for (size_t i = 0; (map = lbm_object_map(object, i)); i++)
		json_array_append_new(
			maps,
			json_pack("{so so so sI so sI sI}", "name", json_text(map->name), "type",
				  json_text(map->type), "key", describe_type(map->key), "key_size",
				  (json_int_t)map->key_size, "value", describe_type(map->value),
				  "value_size", (json_int_t)map->value_size, "entries",
				  (json_int_t)map->entries));
	return maps;
}

static void print_names(const json_t *filter, const char *key)
{
	char *line = text_of("%s:", key);
	const json_t *name;
	size_t i;

	json_array_foreach(json_object_get(filter, key), i, name) {
		char *longer = text_of("%s%s %s", line, i ? "," : "", json_string_value(name));

		free(line);
		line = longer;
	}
	if (i)
		print_wrapped(4, line);
	free(line);
}

static void print_report(const json_t *report)
{
	const json_t *params = json_object_get(report, "parameters");
	const json_t *maps = json_object_get(report, "maps"), *filter;
	size_t i;

	json_array_foreach(json_object_get(report, "filters"), i, filter) {
		printf("filter %s: %s, %s%s\n", text_member(filter, "name"),
		       text_member(filter, "subsystem"), text_member(filter, "wants"),
		       json_is_true(json_object_get(filter, "changes")) ? ", changes bytes" : "");
		print_names(filter, "fields");
		print_names(filter, "helpers");
	}
	if (json_array_size(params)) {
		puts("\nparameters");
		print_params(params);
	}
	if (json_array_size(maps)) {
		putchar('\n');
		print_table(maps, (const char *const[]){ "name", "type", "key", "value", "entries",
							 NULL });
	}
}

int command_inspect(int argc, char **argv)
{
	static const struct option options[] = { { "help", no_argument, NULL, 'h' }, {} };
	bool json = take_flag(&argc, argv, "--json");
	struct filters filters = {};
	struct lbm_object *object;
	json_t *report;
	int option;

	while ((option = getopt_long(argc, argv, COMPILE_SHORT_OPTIONS "h", options, NULL)) != -1)
		filters_option(&filters, option, usage);
	if (argc - optind + filters.expressions.count != 1)
		die_of_usage(usage, "name one filter");

	filters_open(&filters, argv + optind, argc - optind);
	object = *filters.objects;
	report = need(json_pack("{so so so}", "filters", describe_filters(object), "parameters",
				describe_params(object), "maps", describe_maps(object)));
	if (json)
		print_json(json_incref(report));
	else
		print_report(report);
	json_decref(report);
	filters_close(&filters);
	return EXIT_SUCCESS;
}
