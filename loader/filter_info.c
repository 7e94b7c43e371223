// SPDX-License-Identifier: (LGPL-2.1 OR BSD-2-Clause)
/* What a filter wants, reads and calls, by name. It needs no kernel. */
#include <ctype.h>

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

void lbm_describe_wants(__u32 wants, const char kinds[LBM_MAX_KINDS][LBM_SUBSYSTEM_SIZE],
			char text[LBM_TEXT_SIZE])
{
	static const char *const directions[] = { "rx+tx", "rx", "tx", "rx+tx" };
	size_t used = snprintf(text, LBM_TEXT_SIZE, "%s", directions[wants & LBM_ALL]);
	char separator = ' ';

	if (!lbm_wants_packets(wants)) {
		snprintf(text, LBM_TEXT_SIZE, "bind");
		return;
	}
	for (int kind = 0; kind < LBM_MAX_KINDS && used < LBM_TEXT_SIZE; kind++) {
		if (wants & LBM_KIND(kind)) {
			used += snprintf(text + used, LBM_TEXT_SIZE - used, "%c%s", separator,
					 *kinds[kind] ? kinds[kind] : "unknown");
			separator = '+';
		}
	}
	if ((wants & LBM_BIND) && used < LBM_TEXT_SIZE)
		snprintf(text + used, LBM_TEXT_SIZE - used, ", bind");
}

/* From the enum that LBM_NAME_KINDS() has kept: LBM_USB_KIND_BULK gives "bulk". */
static void read_kinds(const struct lbm_object *object, const char *subsystem,
		       char kinds[LBM_MAX_KINDS][LBM_SUBSYSTEM_SIZE])
{
	const struct btf *btf = bpf_object__btf(object->bpf);
	char tag[sizeof("lbm__kind") + LBM_SUBSYSTEM_SIZE];
	size_t length = snprintf(tag, sizeof(tag), "lbm_%s_kind", subsystem);
	int id = btf__find_by_name_kind(btf, tag, BTF_KIND_ENUM);
	const struct btf_type *type = id > 0 ? btf__type_by_id(btf, id) : NULL;

	for (__u32 i = 0; type && i < btf_vlen(type); i++) {
		const char *name = lbm_btf_text(object, btf_enum(type)[i].name_off);
		__u32 kind = btf_enum(type)[i].val;

		if (kind >= LBM_MAX_KINDS || strlen(name) <= length)
			continue;
		snprintf(kinds[kind], LBM_SUBSYSTEM_SIZE, "%s", name + length + 1);
		for (char *letter = kinds[kind]; *letter; letter++)
			*letter = (char)tolower((unsigned char)*letter);
	}
}

int lbm_object_filter_info(struct lbm_object *object, size_t index,
			   const struct lbm_filter_info **info)
{
	char kinds[LBM_MAX_KINDS][LBM_SUBSYSTEM_SIZE] = {};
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
	read_kinds(object, filter->subsystem, kinds);
	lbm_describe_wants(filter->wants, kinds, description->wants);
	description->info = (struct lbm_filter_info){
		.name = filter->name,
		.subsystem = filter->subsystem,
		.wants = filter->wants,
		.fields = list_of(&description->fields),
		.helpers = list_of(&description->helpers),
		.wants_text = description->wants,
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
