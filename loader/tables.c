// SPDX-License-Identifier: (LGPL-2.1 OR BSD-2-Clause)
/* LBM_TABLE: constant arrays whose length is chosen before loading. */
#include "internal.h"

int lbm_tables_read(struct lbm_object *object)
{
	struct bpf_map *map;

	bpf_object__for_each_map(map, object->bpf) {
		char name[sizeof(LBM_TABLE_SIZE) + LBM_NAME_SIZE];
		struct lbm_param size = { name };
		struct lbm_table table = { bpf_map__name(map), map }, *tables;

		if (!starts_with(table.name, LBM_TABLE_SECTION))
			continue;
		table.name += strlen(LBM_TABLE_SECTION);
		snprintf(name, sizeof(name), LBM_TABLE_SIZE "%s", table.name);
		if (lbm_param_locate(object, &size) || size.size != sizeof(*table.size))
			return lbm_fail(ENOEXEC,
					"%s has a damaged table; build it again with `lbm build`",
					object->source);
		table.size = size.value;
		tables = reallocarray(object->tables, object->table_count + 1, sizeof(table));
		if (!tables)
			return lbm_fail_memory();
		object->tables = tables;
		tables[object->table_count++] = table;
	}
	return 0;
}

int lbm_tables_check(const struct lbm_object *object)
{
	for (size_t i = 0; i < object->table_count; i++)
		if (!*object->tables[i].size)
			return lbm_fail(ENODATA,
					"%s needs its table %s, which a program must give it with "
					"lbm_object_set_table()",
					object->source, object->tables[i].name);
	return 0;
}

int lbm_object_set_table(struct lbm_object *object, const char *name, const void *bytes,
			 size_t size)
{
	for (size_t i = 0; i < object->table_count; i++) {
		struct lbm_table *table = &object->tables[i];

		if (strcmp(table->name, name) != 0)
			continue;
		if (object->loaded)
			return lbm_fail(EBUSY, "%s is loaded already; open it again to set %s",
					object->source, name);
		if (!size || size > LBM_MAX_OBJECT_SIZE)
			return lbm_fail(ERANGE, "the table %s takes 1 byte to %d MiB", name,
					LBM_MAX_OBJECT_SIZE >> 20);
		if (bpf_map__set_value_size(table->map, size) ||
		    bpf_map__set_initial_value(table->map, bytes, size))
			return lbm_fail(errno, "cannot set the table %s: %s", name,
					strerror(errno));
		*table->size = size;
		object->has_digest = false;
		return 0;
	}
	return lbm_fail(ENOENT, "%s has no table named %s", object->source, name);
}
