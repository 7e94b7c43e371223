// SPDX-License-Identifier: (LGPL-2.1 OR BSD-2-Clause)
/* An object's BTF types, as trees that a caller can walk with no libbpf. */
#include "internal.h"

#define MAX_DEPTH 32

static enum lbm_type_kind kind_of(const struct lbm_object *object, const struct btf_type *type)
{
	if (btf_is_array(type))
		return LBM_TYPE_ARRAY;
	if (btf_is_composite(type))
		return btf_is_union(type) ? LBM_TYPE_UNION : LBM_TYPE_STRUCT;
	if (!lbm_is_integer(type))
		return LBM_TYPE_BYTES;
	if (lbm_is_bool(type))
		return LBM_TYPE_BOOL;
	if (!strcmp(lbm_btf_text(object, type->name_off), "char"))
		return LBM_TYPE_CHAR;
	return lbm_is_signed(type) ? LBM_TYPE_SIGNED : LBM_TYPE_UNSIGNED;
}

/* That of a typedef, such as __u32, past any qualifiers. btf__resolve_size() has found an end. */
static __u32 own_name(const struct btf *btf, __u32 id)
{
	const struct btf_type *type = btf__type_by_id(btf, id);

	while (btf_is_mod(type))
		type = btf__type_by_id(btf, type->type);
	return type->name_off;
}

static int build(struct lbm_object *object, __u32 id, int depth, const struct lbm_type **result);

static int build_members(struct lbm_object *object, const struct btf_type *from, int depth,
			 struct lbm_type *type)
{
	struct lbm_member *members = calloc(btf_vlen(from) + 1, sizeof(*members));
	int err = members ? 0 : -ENOMEM;

	type->members = members;
	type->count = btf_vlen(from);
	for (__u32 i = 0; !err && i < type->count; i++) {
		members[i].name = lbm_btf_text(object, btf_members(from)[i].name_off);
		members[i].bit_offset = btf_member_bit_offset(from, i);
		members[i].bits = btf_member_bitfield_size(from, i);
		err = build(object, btf_members(from)[i].type, depth + 1, &members[i].type);
	}
	return err;
}

static int build(struct lbm_object *object, __u32 id, int depth, const struct lbm_type **result)
{
	const struct btf *btf = bpf_object__btf(object->bpf);
	const struct btf_type *from = lbm_plain_type(btf, id);
	__s64 size = from ? btf__resolve_size(btf, id) : -1;
	struct lbm_type *type;
	int err = 0;

	if (size < 0 || depth > MAX_DEPTH)
		return -ENOEXEC;
	type = &object->types[id];
	*result = type;
	if (type->name)
		return 0;
	/* Begun and not finished, so it contains itself. */
	if (type->members)
		return -ENOEXEC;
	type->kind = kind_of(object, from);
	type->size = size;
	if (btf_is_array(from)) {
		type->count = btf_array(from)->nelems;
		err = build(object, btf_array(from)->type, depth + 1, &type->element);
	} else if (btf_is_composite(from)) {
		err = build_members(object, from, depth, type);
	}
	type->name = lbm_btf_text(object, from->name_off && btf_is_composite(from) ?
						  from->name_off :
						  own_name(btf, id));
	return err;
}

/* Type 0, which is void, gives NULL. */
int lbm_type_read(struct lbm_object *object, __u32 id, const struct lbm_type **type)
{
	if (!id)
		return 0;
	if (!object->types) {
		size_t count = btf__type_cnt(bpf_object__btf(object->bpf));

		object->types = calloc(count, sizeof(*object->types));
		if (!object->types)
			return -ENOMEM;
		object->type_count = count;
	}
	return build(object, id, 0, type);
}

void lbm_types_free(struct lbm_object *object)
{
	for (size_t i = 0; i < object->type_count; i++)
		free((void *)object->types[i].members);
	free(object->types);
}
