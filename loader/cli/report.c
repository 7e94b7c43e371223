// SPDX-License-Identifier: GPL-2.0
/* What the reporting commands share. Each builds JSON, and a table is one view of it. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "commands.h"

#define MAX_COLUMNS 16

bool wants_json(int argc, char **argv, int max_operands, const char *usage)
{
	static const struct option options[] = {
		{ "json", no_argument, NULL, 'j' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	bool json = false;
	int option;

	while ((option = getopt_long(argc, argv, "h", options, NULL)) != -1) {
		if (option != 'j')
			end_with_usage(usage, option);
		json = true;
	}
	if (argc - optind > max_operands)
		die_of_usage(usage, "unexpected argument %s", argv[optind + max_operands]);
	return json;
}

bool take_flag(int *argc, char **argv, const char *flag)
{
	int given = *argc;

	*argc = 1;
	for (int i = 1; i < given; i++)
		if (strcmp(argv[i], flag) != 0)
			argv[(*argc)++] = argv[i];
	argv[*argc] = NULL;
	return *argc < given;
}

void take_no_arguments(int argc, char **argv, const char *usage)
{
	static const struct option options[] = { { "help", no_argument, NULL, 'h' }, {} };
	int option = getopt_long(argc, argv, "h", options, NULL);

	if (option != -1)
		end_with_usage(usage, option);
	if (optind < argc)
		die_of_usage(usage, "unexpected argument %s", argv[optind]);
}

struct lbm_snapshot *take_snapshot(void)
{
	struct lbm_snapshot *snapshot;
	struct lbm_kernel *kernel;

	check(lbm_kernel_open(&kernel), false);
	check(lbm_kernel_snapshot(kernel, &snapshot), false);
	lbm_kernel_close(kernel);
	return snapshot;
}

/* With no @row, the heading. */
static char *cell(const json_t *row, const char *key)
{
	const json_t *value = json_object_get(row, key);
	char *heading;

	if (json_is_integer(value))
		return text_of("%" JSON_INTEGER_FORMAT, json_integer_value(value));
	if (json_is_boolean(value))
		return text_of("%s", json_is_true(value) ? "yes" : "no");
	if (row)
		return text_of("%s", json_string_length(value) ? json_string_value(value) : "-");
	heading = text_of("%s", key);
	for (char *letter = heading; *letter; letter++)
		*letter = (char)(*letter == '_' ? ' ' : toupper(*letter));
	return heading;
}

void print_table(const json_t *rows, const char *const *keys)
{
	int widths[MAX_COLUMNS] = {};

	for (int printing = 0; printing <= 1; printing++) {
		for (size_t line = 0; line <= json_array_size(rows); line++) {
			for (size_t column = 0; keys[column]; column++) {
				char *text = cell(line ? json_array_get(rows, line - 1) : NULL,
						  keys[column]);

				if ((int)strlen(text) > widths[column])
					widths[column] = (int)strlen(text);
				if (printing && keys[column + 1])
					printf("%-*s  ", widths[column], text);
				else if (printing)
					puts(text);
				free(text);
			}
		}
	}
}
