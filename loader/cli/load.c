// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "commands.h"

static const char usage[] =
	"usage: lbm load [--set NAME=VALUE]... FILTER...\n\n"
	"Loads all of the filters or none. Each replaces a loaded one of the same name,\n"
	"with no gap, and stays until it is unloaded.\n\n" FILTER_HELP;

int command_load(int argc, char **argv)
{
	static const struct option options[] = {
		FILTER_LONG_OPTIONS,
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	struct filters filters = {};
	struct lbm_kernel *kernel;
	int option;

	while ((option = getopt_long(argc, argv, FILTER_SHORT_OPTIONS "h", options, NULL)) != -1)
		filters_option(&filters, option, usage);
	if (optind == argc && !filters.expressions.count)
		die_of_usage(usage, "name a filter to load");

	filters_open(&filters, argv + optind, argc - optind);
	check(lbm_kernel_open(&kernel), false);
	check(lbm_kernel_change(kernel, filters.objects, filters.count, NULL, 0), filters.verbose);
	lbm_kernel_close(kernel);
	filters_close(&filters);
	return EXIT_SUCCESS;
}
