// SPDX-License-Identifier: (LGPL-2.1 OR BSD-2-Clause)
#include "fields.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *lbm_context_subsystem(const struct btf *btf, __u32 id)
{
	const struct btf_type *type = btf__type_by_id(btf, id);
	const char *name;

	if (!type || !btf_is_struct(type))
		return NULL;
	name = btf__name_by_offset(btf, type->name_off);
	if (!name || strncmp(name, LBM_CONTEXT_PREFIX, strlen(LBM_CONTEXT_PREFIX)) != 0)
		return NULL;
	return name + strlen(LBM_CONTEXT_PREFIX);
}

const struct btf_type *lbm_plain_type(const struct btf *btf, __u32 id)
{
	int plain = btf__resolve_type(btf, id);

	return plain < 0 ? NULL : btf__type_by_id(btf, plain);
}

int lbm_path_append(char path[LBM_PATH_SIZE], const char *member)
{
	size_t used = strlen(path), room = LBM_PATH_SIZE - used;

	if (!member)
		return -EINVAL;
	if (*member && (size_t)snprintf(path + used, room, ".%s", member) >= room)
		return -EINVAL;
	return 0;
}

static bool is_value(const struct btf *btf, const struct btf_type *type)
{
	if (btf_is_array(type)) {
		type = lbm_plain_type(btf, btf_array(type)->type);
		return type && btf_is_int(type);
	}
	return btf_is_int(type) || btf_is_any_enum(type);
}

static int add_field(struct lbm_fields *fields, const struct lbm_field *field)
{
	struct lbm_field *items = reallocarray(fields->items, fields->count + 1, sizeof(*items));

	if (!items)
		return -ENOMEM;
	fields->items = items;
	items[fields->count++] = *field;
	return 0;
}

static int add_members(const struct btf *btf, const struct lbm_field *outer,
		       struct lbm_fields *fields)
{
	const struct btf_type *composite = lbm_plain_type(btf, outer->type);

	for (__u32 i = 0; i < btf_vlen(composite); i++) {
		const struct btf_member *member = &btf_members(composite)[i];
		const struct btf_type *type = lbm_plain_type(btf, member->type);
		struct lbm_field field = *outer;
		int err = lbm_path_append(field.name, btf__name_by_offset(btf, member->name_off));

		if (err || !type || btf_member_bitfield_size(composite, i))
			return -EINVAL;
		field.offset += btf_member_bit_offset(composite, i) / 8;
		field.size = btf__resolve_size(btf, member->type);
		field.type = member->type;
		field.parent = btf__resolve_type(btf, outer->type);
		field.member = i;
		if (btf_is_composite(type))
			err = add_members(btf, &field, fields);
		else
			err = is_value(btf, type) ? add_field(fields, &field) : -EINVAL;
		if (err)
			return err;
	}
	return 0;
}

int lbm_fields_read(const struct btf *btf, const char *subsystem, struct lbm_fields *fields)
{
	char struct_name[LBM_PATH_SIZE];
	struct lbm_field context = {};
	int id, err;

	*fields = (struct lbm_fields){};
	snprintf(struct_name, sizeof(struct_name), LBM_CONTEXT_PREFIX "%s", subsystem);
	id = btf__find_by_name_kind(btf, struct_name, BTF_KIND_STRUCT);
	if (id < 0)
		return -ENOENT;
	snprintf(context.name, sizeof(context.name), "%s", subsystem);
	context.type = id;
	err = add_members(btf, &context, fields);
	if (err)
		lbm_fields_free(fields);
	return err;
}

const struct lbm_field *lbm_fields_find(const struct lbm_fields *fields, const char *name)
{
	for (size_t i = 0; i < fields->count; i++)
		if (!strcmp(fields->items[i].name, name))
			return &fields->items[i];
	return NULL;
}

void lbm_fields_free(struct lbm_fields *fields)
{
	free(fields->items);
	*fields = (struct lbm_fields){};
}
