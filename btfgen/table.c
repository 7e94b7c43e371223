// SPDX-License-Identifier: GPL-2.0
/* The field table, for programs, and the field reference, for people. */
#include <err.h>
#include <jansson.h>
#include <string.h>

#include "btfgen.h"

#define TYPE_SIZE 96

static void describe_integer(const struct context *context, const struct btf_type *type, char *text)
{
	if (!strcmp(name_of(context, type), "char"))
		snprintf(text, TYPE_SIZE, "char");
	else
		snprintf(text, TYPE_SIZE, "%c%u",
			 btf_int_encoding(type) & BTF_INT_SIGNED ? 's' : 'u', 8 * type->size);
}

/* Such as u16, char[16] or enum lbm_usb_pipe. */
static const char *describe_type(const struct context *context, const struct btf_type *type,
				 char text[TYPE_SIZE])
{
	if (btf_is_any_enum(type)) {
		snprintf(text, TYPE_SIZE, "enum %s", name_of(context, type));
	} else if (btf_is_array(type)) {
		describe_integer(context, lbm_plain_type(context->btf, btf_array(type)->type),
				 text);
		snprintf(text + strlen(text), TYPE_SIZE - strlen(text), "[%u]",
			 btf_array(type)->nelems);
	} else {
		describe_integer(context, type, text);
	}
	return text;
}

static json_t *enumerators(const struct context *context, const struct btf_type *type)
{
	json_t *values = btf_is_enum(type) ? json_object() : NULL;

	for (int i = 0; values && i < btf_vlen(type); i++)
		json_object_set_new(values, name_of(context, &btf_enum(type)[i]),
				    json_integer(btf_enum(type)[i].val));
	return values;
}

/* A struct's member `exists` also goes by the struct's own name, as in `bt.hci.conn == 1`. */
static bool short_name(const struct lbm_field *field, char name[LBM_PATH_SIZE])
{
	const char *last = strrchr(field->name, '.');

	snprintf(name, LBM_PATH_SIZE, "%.*s", (int)(last - field->name), field->name);
	return !strcmp(last, ".exists");
}

static json_t *field_object(const struct context *context, size_t index)
{
	const struct lbm_field *field = &context->fields.items[index];
	const struct btf_type *type = lbm_plain_type(context->btf, field->type);
	char text[TYPE_SIZE];

	return json_pack("{ss ss ss sI sI ss so*}", "name", field->name, "subsystem",
			 context->subsystem, "type", describe_type(context, type, text), "offset",
			 (json_int_t)field->offset, "size", (json_int_t)field->size, "meaning",
			 context->meanings[index], "values", enumerators(context, type));
}

static void add_field(json_t *table, const struct context *context, size_t index)
{
	const struct lbm_field *field = &context->fields.items[index];
	json_t *object = field_object(context, index), *alias;
	char name[LBM_PATH_SIZE];

	if (json_array_append_new(table, object))
		errx(1, "cannot describe %s", field->name);
	if (!short_name(field, name))
		return;
	alias = json_copy(object);
	json_object_update_new(alias, json_pack("{ss ss}", "name", name, "same_as", field->name));
	json_array_append_new(table, alias);
}

void write_field_table(FILE *out, const struct context *contexts, size_t count)
{
	json_t *table = json_array();

	for (const struct context *context = contexts; context < contexts + count; context++)
		for (size_t i = 0; i < context->fields.count; i++)
			add_field(table, context, i);
	json_dumpf(table, out, JSON_INDENT(1));
	fputc('\n', out);
	json_decref(table);
}

/* Each is ";role name value". NULL if there are none. */
static json_t *note_parts(const char *text)
{
	json_t *parts = *text ? json_array() : NULL;

	while (*text) {
		char role[TYPE_SIZE], name[TYPE_SIZE], value[TYPE_SIZE];
		int length = 0;

		if (sscanf(text, ";%95s %95s %95[^;]%n", role, name, value, &length) != 3)
			errx(1, "a note has a part that is no role, name and value: %s", text);
		json_array_append_new(parts, json_pack("{ss ss ss}", "role", role, "name", name,
						       "value", value));
		text += length;
	}
	return parts;
}

/* The tags on a context itself, each "what:subject:condition" and then any parts. */
void write_rule_notes(FILE *out, const struct context *contexts, size_t count)
{
	json_t *notes = json_array();

	for (size_t i = 0; i < count; i++) {
		const struct context *context = contexts[i].documented ?: &contexts[i];

		for (__u32 id = 1; id < btf__type_cnt(context->btf); id++) {
			const struct btf_type *tag = btf__type_by_id(context->btf, id);
			const char *what = name_of(context, tag), *subject, *condition, *parts;

			if (!btf_is_decl_tag(tag) || tag->type != context->id ||
			    btf_decl_tag(tag)->component_idx >= 0)
				continue;
			subject = strchr(what, ':');
			condition = subject ? strchr(++subject, ':') : NULL;
			if (!condition)
				errx(1, "%s has a tag that is no note: %s", context->subsystem,
				     what);
			parts = strchrnul(condition, ';');
			json_array_append_new(
				notes,
				json_pack("{ss ss% ss% ss% so*}", "subsystem", context->subsystem,
					  "what", what, subject - what - 1, "subject", subject,
					  condition - subject, "condition", condition + 1,
					  parts - condition - 1, "parts", note_parts(parts)));
		}
	}
	json_dumpf(notes, out, JSON_INDENT(1));
	json_decref(notes);
}

static void write_row(FILE *out, const struct context *context, size_t index)
{
	const struct lbm_field *field = &context->fields.items[index];
	const struct btf_type *type = lbm_plain_type(context->btf, field->type);
	char text[TYPE_SIZE], name[LBM_PATH_SIZE];

	fprintf(out, "| `%s` | `%s` | %s", field->name, describe_type(context, type, text),
		context->meanings[index]);
	for (int i = 0; btf_is_enum(type) && i < btf_vlen(type); i++)
		fprintf(out, "%s `%s` (%d)", i ? "," : ":", name_of(context, &btf_enum(type)[i]),
			btf_enum(type)[i].val);
	if (short_name(field, name))
		fprintf(out, "; also called `%s`", name);
	fputs(" |\n", out);
}

void write_field_reference(FILE *out, const struct context *contexts, size_t count)
{
	fputs("# Fields\n\n"
	      "<!-- Generated by btfgen from the context structs in kernel/. -->\n\n"
	      "`usb.idVendor` is `ctx->idVendor` in a USB filter. Numbers are in host byte order.\n"
	      "A field that a packet lacks is 0, or the empty string.\n",
	      out);
	for (const struct context *context = contexts; context < contexts + count; context++) {
		fprintf(out, "\n## %s\n\n| field | type | meaning |\n|---|---|---|\n",
			context->subsystem);
		for (size_t i = 0; i < context->fields.count; i++)
			write_row(out, context, i);
	}
}
