// SPDX-License-Identifier: (LGPL-2.1 OR BSD-2-Clause)
/*
 * What a filter depends on, from its ELF: CO-RE records name the fields that it
 * reads, and relocations the helpers and maps that it uses. The kernel fills
 * only those fields, and keeps the verdicts of a filter that needs nothing else.
 */
#include "internal.h"

struct scan {
	const struct lbm_object *object;
	const struct btf *btf;
	const char *subsystem;
	const struct lbm_fields *layout;
	struct lbm_usage *usage;
	struct lbm_description *names; /* filled in place of the usage's reads, or NULL */
	const Elf_Data *code; /* of the section at hand */
	bool calls_functions;
	bool changes;
};

/* A field, or all below a struct; or with @size, some bytes of an array's element @index on. */
struct access {
	char path[LBM_PATH_SIZE];
	__u32 index;
	__u32 element_size;
	__u32 size;
};

static void mark(struct lbm_usage *usage, __u64 start, __u64 end)
{
	for (__u64 byte = start; byte < end && byte < LBM_MAX_CONTEXT; byte++)
		usage->reads[byte / 8] |= 1 << (byte % 8);
}

static void mark_access(const struct scan *scan, const struct access *access)
{
	size_t length = strlen(access->path);
	bool found = false;

	for (size_t i = 0; i < scan->layout->count; i++) {
		const struct lbm_field *field = &scan->layout->items[i];
		__u64 start = field->offset + (__u64)access->index * access->element_size;

		if (!starts_with(field->name, access->path) ||
		    (field->name[length] && field->name[length] != '.'))
			continue;
		found = true;
		if (access->size)
			mark(scan->usage, start, start + access->size);
		else
			mark(scan->usage, field->offset, field->offset + field->size);
	}
	if (!found)
		memcpy(scan->usage->missing_field, access->path, sizeof(access->path));
}

/* The bytes that the instruction loads, or 0 if it only forms an address. */
static __u32 load_size(const Elf_Data *code, __u32 offset)
{
	static const __u32 sizes[] = {
		[BPF_B >> 3] = 1, [BPF_H >> 3] = 2, [BPF_W >> 3] = 4, [BPF_DW >> 3] = 8
	};
	__u8 opcode = code && offset < code->d_size ? ((__u8 *)code->d_buf)[offset] : 0;

	return BPF_CLASS(opcode) == BPF_LDX ? sizes[BPF_SIZE(opcode) >> 3] : 0;
}

/* @steps is "0:2:1": an index into the root, and then members and elements. */
static int follow(const struct scan *scan, __u32 root, const char *steps, __u32 loaded,
		  struct access *access)
{
	const struct btf_type *type = lbm_plain_type(scan->btf, root);

	while ((steps = strchr(steps, ':'))) {
		unsigned long index = strtoul(++steps, NULL, 10);
		const struct btf_member *member;

		if (type && btf_is_array(type)) {
			access->index = index;
			access->element_size = btf__resolve_size(scan->btf, btf_array(type)->type);
			access->size = loaded;
			return 0;
		}
		if (!type || !btf_is_composite(type) || index >= btf_vlen(type))
			return -EINVAL;
		member = &btf_members(type)[index];
		if (lbm_path_append(access->path, btf__name_by_offset(scan->btf, member->name_off)))
			return -EINVAL;
		type = lbm_plain_type(scan->btf, member->type);
	}
	return 0;
}

/* libbpf matches `struct __lbm_usb___anything` too. */
static bool is_own_context(const struct scan *scan, __u32 id)
{
	int plain = btf__resolve_type(scan->btf, id);
	const char *name = plain < 0 ? NULL : lbm_context_subsystem(scan->btf, plain);

	if (!name || !starts_with(name, scan->subsystem))
		return false;
	name += strlen(scan->subsystem);
	return !*name || starts_with(name, "___");
}

static int scan_record(void *data, const union lbm_record *any)
{
	const struct bpf_core_relo *record = &any->field;
	const struct scan *scan = data;
	const char *steps = btf__name_by_offset(scan->btf, record->access_str_off);
	struct access access = {};

	if (record->kind != BPF_CORE_FIELD_BYTE_OFFSET || !is_own_context(scan, record->type_id))
		return 0;
	snprintf(access.path, sizeof(access.path), "%s", scan->subsystem);
	if (!steps ||
	    follow(scan, record->type_id, steps, load_size(scan->code, record->insn_off), &access))
		return -EINVAL;
	if (scan->names)
		return lbm_names_add(&scan->names->fields, access.path);
	mark_access(scan, &access);
	return 0;
}

static int note_extern(struct scan *scan, const char *name)
{
	static const char *const pure_helpers[] = { "lbm_set_reason", "lbm_pick_reason",
						    "lbm_copy_field", "lbm_match_field",
						    "lbm_search_field" };
	bool is_loop = starts_with(name, "bpf_iter_lbm_"), pure = is_loop;

	for (size_t i = 0; i < sizeof(pure_helpers) / sizeof(*pure_helpers); i++)
		pure |= !strcmp(name, pure_helpers[i]);
	scan->usage->pure &= pure;
	if (!is_loop && !starts_with(name, "lbm_"))
		scan->usage->foreign_symbol = name;
	if (!strcmp(name, "lbm_usb_change_byte"))
		scan->changes = true;
	return scan->names ? lbm_names_add(&scan->names->helpers, name) : 0;
}

static int scan_reference(void *data, const struct lbm_reference *reference)
{
	struct scan *scan = data;

	if (reference->symbol.st_shndx == SHN_UNDEF)
		return note_extern(scan, reference->name);
	if (!strcmp(reference->section, ".text"))
		scan->calls_functions = true;
	else if (!starts_with(reference->section, ".rodata"))
		scan->usage->pure = false;
	return 0;
}

/* The kernel's own helpers are called by number, with no relocation. */
static int name_numbered_helpers(const struct scan *scan)
{
#define HELPER_NAME(name) [BPF_FUNC_##name] = "bpf_" #name
	static const char *const names[] = { __BPF_FUNC_MAPPER(HELPER_NAME) };
	const Elf_Data *code = scan->code;
	struct bpf_insn insn;
	int err = 0;

	for (size_t at = 0; !err && code && at + sizeof(insn) <= code->d_size; at += sizeof(insn)) {
		memcpy(&insn, (const char *)code->d_buf + at, sizeof(insn));
		if (insn.code == (BPF_JMP | BPF_CALL) && !insn.src_reg &&
		    (__u32)insn.imm < sizeof(names) / sizeof(*names))
			err = lbm_names_add(&scan->names->helpers, names[insn.imm]);
	}
	return err;
}

static int scan_section(struct scan *scan, const char *name)
{
	int err;

	scan->code = lbm_section_data(scan->object, name);
	err = lbm_each_reference(scan->object, name, scan_reference, scan) ?:
		      lbm_each_record(scan->object, LBM_FIELD_RECORDS, name, scan_record, scan);
	return err || !scan->names ? err : name_numbered_helpers(scan);
}

static int scan_filter(struct scan *scan, const struct lbm_filter_record *filter)
{
	const struct lbm_object *object = scan->object;
	int err;

	scan->btf = bpf_object__btf(object->bpf);
	scan->subsystem = filter->subsystem;
	*scan->usage = (struct lbm_usage){ .pure = true };
	err = scan_section(scan, bpf_program__section_name(lbm_filter_program(object, filter)));
	/* Within a function, it is left to the kernel: that may be another filter's. */
	if (scan->changes && !scan->names && !(filter->wants & LBM_CHANGES))
		return lbm_fail(EACCES,
				"%s: filter %s changes bytes; add LBM_CHANGES to the last argument "
				"of its LBM_FILTER",
				object->source, filter->name);
	/* A filter that calls one of the file's functions answers for them all. */
	if (!err && scan->calls_functions)
		err = scan_section(scan, ".text");
	if (err == -ENOMEM)
		return lbm_fail_memory();
	if (err)
		return lbm_fail(ENOEXEC,
				"%s has damaged relocations; build it again with `lbm build`",
				object->source);
	return 0;
}

int lbm_usage_read(const struct lbm_object *object, const struct lbm_filter_record *filter,
		   const struct lbm_fields *layout, struct lbm_usage *usage)
{
	return scan_filter(&(struct scan){ object, .layout = layout, .usage = usage }, filter);
}

int lbm_usage_names(const struct lbm_object *object, const struct lbm_filter_record *filter,
		    struct lbm_description *description)
{
	struct lbm_usage usage;

	return scan_filter(&(struct scan){ object, .usage = &usage, .names = description }, filter);
}
