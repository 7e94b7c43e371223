// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "change.h"

static const char usage[] =
	"usage: lbm load [--set NAME=VALUE]... [--audit] [--yes] [--try SECONDS] FILTER...\n\n"
	"Loads all of the filters or none. Each replaces a loaded one of the same name,\n"
	"with no gap, and stays until it is unloaded.\n\n"
	"  --audit           log what they would drop, and drop nothing\n" CHANGE_HELP FILTER_HELP;

int command_load(int argc, char **argv)
{
	static const struct option options[] = {
		FILTER_LONG_OPTIONS,
		CHANGE_LONG_OPTIONS,
		{ "audit", no_argument, NULL, 'a' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	struct filters filters = {};
	struct change change = {};
	bool audit = false;
	int option;

	while ((option = getopt_long(argc, argv, FILTER_SHORT_OPTIONS CHANGE_SHORT_OPTIONS "h",
				     options, NULL)) != -1) {
		if (option == 'a')
			audit = true;
		else if (!change_option(&change, option, usage))
			filters_option(&filters, option, usage);
	}
	if (optind == argc && !filters.expressions.count)
		die_of_usage(usage, "name a filter to load");

	filters_open(&filters, argv + optind, argc - optind);
	for (size_t i = 0; i < filters.count; i++)
		lbm_object_set_audit(filters.objects[i], audit);
	change_begin(&change);
	change_check(&change, filters.objects, filters.count);
	check(lbm_kernel_change(change.kernel, filters.objects, filters.count, NULL, 0),
	      filters.verbose);
	change_end(&change);
	filters_close(&filters);
	return EXIT_SUCCESS;
}
