// SPDX-License-Identifier: GPL-2.0
/* The installed packs, each in its own words. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "commands.h"
#include "packs.h"

#define WIDTH 80

json_t *describe_params(const struct lbm_object *object)
{
	json_t *params = need(json_array());
	const char *name;

	for (size_t i = 0; (name = lbm_object_param(object, i)); i++) {
		const char *value = lbm_object_param_default(object, i);

		json_array_append_new(params,
				      json_pack("{so so sb so so}", "name", json_text(name), "type",
						json_text(lbm_object_param_type(object, i)),
						"required", !value, "default",
						value ? json_text(value) : json_null(), "meaning",
						json_text(lbm_object_param_meaning(object, i))));
	}
	return params;
}

/* A pack's comment is "NAME: what it stops", and then paragraphs on what it cannot. */
static json_t *describe(const char *name, const struct lbm_object *object)
{
	char *about = need(strdup(lbm_object_about(object))), *limits = about;
	char *label = text_of("%s: ", name), *summary = strsep(&limits, "\n");
	json_t *pack;

	if (!strncmp(summary, label, strlen(label)))
		summary += strlen(label);
	for (char *at = limits; at && (at = strchr(at, '\n'));)
		*at = ' ';
	pack = json_pack("{so so so so}", "name", json_text(name), "summary", json_text(summary),
			 "limits", json_text(limits ?: ""), "parameters", describe_params(object));
	free(label);
	free(about);
	return need(pack);
}

const char *text_member(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

void print_wrapped(int indent, const char *text)
{
	while (*text) {
		size_t length = strcspn(text, " "), longer;

		while (text[length] &&
		       (longer = length + 1 + strcspn(text + length + 1, " ")) + indent <= WIDTH)
			length = longer;
		printf("%*s%.*s\n", indent, "", (int)length, text);
		text += length + strspn(text + length, " ");
	}
}

void print_params(const json_t *params)
{
	const json_t *param;
	size_t i;

	json_array_foreach(params, i, param) {
		const char *value = text_member(param, "default");

		printf("    --set %s=%s, ", text_member(param, "name"), text_member(param, "type"));
		if (value)
			printf("default: %s\n", *value ? value : "none");
		else
			puts("required");
		print_wrapped(8, text_member(param, "meaning"));
	}
}

static void print_pack(const json_t *pack)
{
	puts(text_member(pack, "name"));
	print_wrapped(4, text_member(pack, "summary"));
	print_params(json_object_get(pack, "parameters"));
}

int list_available(bool json)
{
	struct words names = pack_names();
	json_t *packs = need(json_array()), *pack;
	size_t i;

	for (i = 0; i < names.count; i++) {
		int fd = open_pack(names.items[i]);
		struct lbm_object *object;

		check(lbm_object_open(fd, names.items[i], true, &object), false);
		json_array_append_new(packs, describe(names.items[i], object));
		lbm_object_close(object);
		close(fd);
		free((char *)names.items[i]);
	}
	if (json)
		print_json(json_incref(packs));
	else if (!names.count)
		puts("No packs are installed.");
	else
		json_array_foreach(packs, i, pack) {
			fputs(i ? "\n" : "", stdout);
			print_pack(pack);
		}
	json_decref(packs);
	free(names.items);
	return EXIT_SUCCESS;
}
