// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "change.h"

static const char usage[] =
	"usage: lbm unload NAME... | --all\n\n"
	"Unloads all that are named, or none. NAME is a filter's name or its source, as\n"
	"`lbm list` shows them. A native filter stays until its module is removed.\n";

int command_unload(int argc, char **argv)
{
	static const struct option options[] = {
		{ "all", no_argument, NULL, 'a' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	const struct lbm_filter_status *filter;
	struct change change = {};
	struct words names = {};
	bool all = false;
	int option;

	while ((option = getopt_long(argc, argv, "h", options, NULL)) != -1) {
		if (option != 'a')
			end_with_usage(usage, option);
		all = true;
	}
	if (all == (optind < argc))
		die_of_usage(usage, "give either names or --all");

	change_begin(&change);
	for (size_t i = 0; all && (filter = lbm_snapshot_filter(change.before, i)); i++)
		if (!filter->native)
			words_add(&names, filter->name);
	while (optind < argc)
		words_add(&names, argv[optind++]);
	if (names.count)
		check(lbm_kernel_change(change.kernel, NULL, 0, names.items, names.count), false);
	free(names.items);
	change_end(&change);
	return EXIT_SUCCESS;
}
