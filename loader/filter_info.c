// SPDX-License-Identifier: (LGPL-2.1 OR BSD-2-Clause)
/* What a filter wants, reads and calls, by name. It needs no kernel. */
#include "internal.h"

/* Keeps @names sorted, and ended with NULL. */
int lbm_names_add(struct lbm_names *names, const char *name)
{
	size_t at = 0;
	char **items;

	while (at < names->count && strcmp(names->items[at], name) < 0)
		at++;
	if (at < names->count && !strcmp(names->items[at], name))
		return 0;
	items = reallocarray(names->items, names->count + 2, sizeof(*items));
	if (!items)
		return -ENOMEM;
	names->items = items;
	memmove(items + at + 1, items + at, (names->count - at) * sizeof(*items));
	items[++names->count] = NULL;
	items[at] = strdup(name);
	if (items[at])
		return 0;
	memmove(items + at, items + at + 1, (names->count-- - at) * sizeof(*items));
	return -ENOMEM;
}

static void free_names(struct lbm_names *names)
{
	for (size_t i = 0; i < names->count; i++)
		free(names->items[i]);
	free(names->items);
}

static const char *const *list_of(const struct lbm_names *names)
{
	static const char *const none[] = { NULL };

	return names->items ? (const char *const *)names->items : none;
}

int lbm_object_filter_info(struct lbm_object *object, size_t index,
			   const struct lbm_filter_info **info)
{
	const struct lbm_filter_record *filter;
	struct lbm_description *description;
	int err;

	if (index >= object->filter_count)
		return lbm_fail(ENOENT, "%s has only %zu filters", object->source,
				object->filter_count);
	if (!object->descriptions)
		object->descriptions = calloc(object->filter_count, sizeof(*description));
	if (!object->descriptions)
		return lbm_fail_memory();
	filter = &object->filters[index];
	description = &object->descriptions[index];
	err = description->info.name ? 0 : lbm_usage_names(object, filter, description);
	if (err)
		return err;
	description->info = (struct lbm_filter_info){
		.name = filter->name,
		.subsystem = filter->subsystem,
		.wants = filter->wants,
		.fields = list_of(&description->fields),
		.helpers = list_of(&description->helpers),
	};
	*info = &description->info;
	return 0;
}

void lbm_descriptions_free(struct lbm_object *object)
{
	for (size_t i = 0; object->descriptions && i < object->filter_count; i++) {
		free_names(&object->descriptions[i].fields);
		free_names(&object->descriptions[i].helpers);
	}
	free(object->descriptions);
}
