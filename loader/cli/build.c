// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "commands.h"

static const char usage[] =
	"usage: lbm build FILTER -o OUT\n\n"
	"Compiles a filter to an ELF file that loads on any host with LBM, with no\n"
	"compiler there. The file includes the filter's source, for `lbm replay`.\n\n"
	"  -o, --output OUT  the file to write\n"
	"  --bcc             include <lbm/bcc.h> first, as the Python package does\n" COMPILE_HELP;

int command_build(int argc, char **argv)
{
	static const struct option options[] = {
		{ "output", required_argument, NULL, 'o' },
		{ "bcc", no_argument, NULL, 'b' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	struct filters filters = {};
	const char *path = NULL;
	struct output output;
	off_t offset = 0;
	int option, elf;
	ssize_t sent;

	while ((option = getopt_long(argc, argv, COMPILE_SHORT_OPTIONS "ho:", options, NULL)) !=
	       -1) {
		if (option == 'o')
			path = optarg;
		else if (option == 'b')
			filters.compile.bcc = true;
		else
			filters_option(&filters, option, usage);
	}
	if (argc - optind + filters.expressions.count != 1 || !path)
		die_of_usage(usage, "name one filter, and the output with -o");

	if (filters.expressions.count) {
		elf = filters_add_expression(&filters, *filters.expressions.items);
	} else {
		refuse_to_overwrite(path, argv[optind]);
		elf = filters_add(&filters, argv[optind]);
	}
	if (filters.has_tables)
		die("%s is a device policy, which loads as it is and needs no compiler",
		    argv[optind]);
	output = output_open(path);
	while ((sent = sendfile(output.fd, elf, &offset, LBM_MAX_OBJECT_SIZE)))
		if (sent < 0)
			die("cannot write %s: %s", path, strerror(errno));
	output_commit(&output);
	close(elf);
	filters_close(&filters);
	return EXIT_SUCCESS;
}
