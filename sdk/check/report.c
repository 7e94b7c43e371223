// SPDX-License-Identifier: GPL-2.0
/* Findings, as JSON and as text. */
#include "check.h"

#define MAX_LINES_SHOWN 8

/* "line 1, line 4 and the default" */
static char *list_lines(const json_t *lines)
{
	size_t count = json_array_size(lines), shown = MIN(count, MAX_LINES_SHOWN);
	GString *text = g_string_new(NULL);

	for (size_t i = 0; i < shown; i++) {
		json_int_t line = json_integer_value(json_array_get(lines, i));

		g_string_append(text, !i ? "" : i + 1 < count ? ", " : " and ");
		if (line)
			g_string_append_printf(text, "line %lld", line);
		else
			g_string_append(text, "the default");
	}
	if (shown < count)
		g_string_append_printf(text, " and %zu more", count - shown);
	return g_string_free(text, false);
}

static char *explain(enum finding_type type, const struct search *search, const json_t *lines)
{
	g_autofree char *list = list_lines(lines);
	bool drops = search->rules->rules[search->index].drops;

	switch (type) {
	case NEVER_MATCHES:
		return g_strdup("can never match");
	case SHADOWED:
		return g_strdup_printf("is shadowed: all that it matches is taken first by %s",
				       list);
	case REDUNDANT:
		return g_strdup_printf("is redundant: without it, the same packets are %s by %s",
				       drops ? "dropped" : "allowed", list);
	case CONFLICT:
		return g_strdup_printf("allows only packets that %s drops, by %s",
				       search->goal->rules->path, list);
	default:
		return g_strdup_printf(
			"was not fully checked: the solver ran out of time; raise --timeout from %g",
			search->milliseconds / 1000.0);
	}
}

json_t *finding_new(enum finding_type type, const struct search *search)
{
	static const char *const names[] = {
		[NEVER_MATCHES] = "never", [SHADOWED] = "shadowed",   [REDUNDANT] = "redundant",
		[CONFLICT] = "conflict",   [UNDECIDED] = "undecided",
	};
	const struct rule *rule = &search->rules->rules[search->index];
	json_t *lines = type == SHADOWED ? search->earlier_lines : search->goal_lines;
	g_autofree char *message = explain(type, search, lines);
	json_t *finding =
		need(json_pack("{ss so si so so}", "finding", names[type], "file",
			       json_text(search->rules->path), "line", (int)rule->line, "rule",
			       json_text(rule->name), "message", json_text(message)));

	if (type == NEVER_MATCHES || type == UNDECIDED)
		return finding;
	json_object_set_new(finding, "by_file", json_text(search->goal->rules->path));
	json_object_set(finding, "by_lines", lines);
	json_object_set(finding, "example", search->decided ?: search->matched);
	return finding;
}

static const char *text_in(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

void finding_print(json_t *finding)
{
	json_t *example = json_object_get(finding, "example"), *value;
	const char *name;

	printf("%s:%lld: rule \"%s\" %s\n", text_in(finding, "file"),
	       json_integer_value(json_object_get(finding, "line")), text_in(finding, "rule"),
	       text_in(finding, "message"));
	if (!example)
		return;
	fputs("  for example:", stdout);
	json_object_foreach(example, name, value) {
		json_int_t number = json_integer_value(value);

		if (json_is_string(value))
			printf(" %s=\"%s\"", name, json_string_value(value));
		else
			printf(number > 9 ? " %s=%#llx" : " %s=%lld", name, number);
	}
	putchar('\n');
}
