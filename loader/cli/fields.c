// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "commands.h"

static const char usage[] = "usage: lbm fields [SUBSYSTEM] [--json]\n\n"
			    "Shows what filters can read. usb.idVendor is ctx->idVendor in C.\n";

int command_fields(int argc, char **argv)
{
	static const char *const columns[] = { "name", "type", "meaning", NULL };
	bool json = wants_json(argc, argv, 1, usage);
	const char *wanted = argv[optind];
	char *path = own_path("share/lbm/fields.json");
	json_t *rows = need(json_array()), *table, *field;
	json_error_t error;
	size_t i;

	table = json_load_file(path, 0, &error);
	if (!table)
		die("cannot read the field table: %s", error.text);
	json_array_foreach(table, i, field) {
		const char *subsystem = json_string_value(json_object_get(field, "subsystem"));

		if (!wanted || (subsystem && !strcasecmp(subsystem, wanted)))
			json_array_append(rows, field);
	}
	if (wanted && !json_array_size(rows))
		die("no subsystem named %s; `lbm fields` shows the fields of all", wanted);
	if (json)
		print_json(json_incref(rows));
	else
		print_table(rows, columns);
	json_decref(rows);
	json_decref(table);
	free(path);
	return EXIT_SUCCESS;
}
