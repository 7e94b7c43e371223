// SPDX-License-Identifier: GPL-2.0
/* The grammar of one line of USBGuard's rules. */
#include <ctype.h>
#include <fnmatch.h>
#include <strings.h>

#include "parser.h"
#include "usbguard.h"

#define BLANKS " \t"
#define HEX2 "[[:xdigit:]][[:xdigit:]]"
#define HEX4 HEX2 HEX2

static const char *const targets[] = { "allow", "block", "reject", NULL };
static const char *const operators[] = {
	[GUARD_EQUALS] = "equals",
	[GUARD_EQUALS_ORDERED] = "equals-ordered",
	[GUARD_ALL_OF] = "all-of",
	[GUARD_ONE_OF] = "one-of",
	[GUARD_NONE_OF] = "none-of",
	[GUARD_MATCH_ALL] = "match-all",
	NULL,
};
static const char *const attributes[GUARD_ATTRIBUTES + 1] = {
	[GUARD_ID] = "id",
	[GUARD_HASH] = "hash",
	[GUARD_PARENT_HASH] = "parent-hash",
	[GUARD_NAME] = "name",
	[GUARD_SERIAL] = "serial",
	[GUARD_PORT] = "via-port",
	[GUARD_CONNECT_TYPE] = "with-connect-type",
	[GUARD_INTERFACE] = "with-interface",
	[GUARD_IF] = "if",
	[GUARD_LABEL] = "label",
};

struct reader {
	const char *at;
	char *mistake;
};

static bool read_attributes(struct reader *reader, struct guard_rule *rule);

static bool fail(struct reader *reader, char *mistake)
{
	reader->mistake = mistake;
	return false;
}

static bool expected(struct reader *reader, const char *what)
{
	int size = (int)strcspn(reader->at, BLANKS);

	if (!size)
		return fail(reader, text_of("the rule ends too early; expected %s", what));
	return fail(reader,
		    text_of("expected %s, not %.*s", what, size > 60 ? 60 : size, reader->at));
}

/* Skips blanks, and returns what follows. */
static char peek(struct reader *reader)
{
	reader->at += strspn(reader->at, BLANKS);
	return *reader->at;
}

static bool take(struct reader *reader, char symbol)
{
	if (peek(reader) != symbol)
		return false;
	reader->at++;
	return true;
}

static size_t word_size(struct reader *reader)
{
	peek(reader);
	return strcspn(reader->at, BLANKS "{}(\"#");
}

/* Returns its place among @words, or -1. */
static int take_word(struct reader *reader, const char *const *words)
{
	size_t size = word_size(reader);

	for (int i = 0; words[i]; i++) {
		if (strlen(words[i]) == size && !strncasecmp(reader->at, words[i], size)) {
			reader->at += size;
			return i;
		}
	}
	return -1;
}

static bool read_shaped(struct reader *reader, struct guard_value *value,
			const char *const shapes[3], const char *what)
{
	size_t size = word_size(reader);

	value->text = need(strndup(reader->at, size));
	for (int i = 0; i < 3; i++) {
		if (!fnmatch(shapes[i], value->text, 0)) {
			reader->at += size;
			return true;
		}
	}
	return expected(reader, what);
}

/* The first @closer that is not escaped, or the end. */
static const char *find_closer(const char *at, char closer)
{
	while (*at && *at != closer)
		at += 1 + (at[0] == '\\' && at[1]);
	return at;
}

static bool read_string(struct reader *reader, struct guard_value *value)
{
	const char *at, *end;
	char *to;

	if (!take(reader, '"'))
		return expected(reader, "a string in straight double quotes");
	end = find_closer(reader->at, '"');
	if (!*end)
		return fail(reader, text_of("a string is never closed; add a \""));
	to = value->text = need(calloc(1, end - reader->at + 1));
	for (at = reader->at; at < end; to++) {
		if (*at != '\\') {
			*to = *at++;
		} else if (at[1] == '"' || at[1] == '\\') {
			*to = at[1];
			at += 2;
		} else if (at[1] == 'x' && isxdigit((uint8_t)at[2]) && isxdigit((uint8_t)at[3])) {
			*to = (char)strtoul((char[]){ at[2], at[3], 0 }, NULL, 16);
			value->has_nul |= !*to;
			at += 4;
		} else {
			return fail(reader,
				    text_of("unknown escape; USBGuard has \\\\, \\\" and \\xNN"));
		}
	}
	reader->at = end + 1;
	return true;
}

/* A query ends at the first ), so it holds no other. */
static bool read_condition(struct reader *reader, struct guard_value *value)
{
	struct reader inner = {};
	const char *end;
	char *argument;
	size_t size;

	value->negated = take(reader, '!');
	size = word_size(reader);
	if (!size)
		return expected(reader, "a condition");
	value->text = need(strndup(reader->at, size));
	reader->at += size;
	if (!take(reader, '('))
		return true;
	end = find_closer(reader->at, ')');
	if (!*end)
		return fail(reader, text_of("a ( is never closed; add a )"));
	inner.at = argument = need(strndup(reader->at, end - reader->at));
	reader->at = end + 1;
	if (!strcasecmp(value->text, "allowed-matches")) {
		value->query = need(calloc(1, sizeof(*value->query)));
		read_attributes(&inner, value->query);
	}
	free(argument);
	reader->mistake = inner.mistake;
	return !inner.mistake;
}

static bool read_value(struct reader *reader, enum guard_attribute attribute, struct guard_set *set)
{
	static const char *const ids[] = { HEX4 ":" HEX4, HEX4 ":[*]", "[*]:[*]" };
	static const char *const interfaces[] = { HEX2 ":" HEX2 ":" HEX2, HEX2 ":" HEX2 ":[*]",
						  HEX2 ":[*]:[*]" };
	struct guard_value *value;

	if (set->count == GUARD_MAX_VALUES)
		return fail(reader, text_of("a set can have at most %d values; split the rule",
					    GUARD_MAX_VALUES));
	APPEND(set->values, set->count, (struct guard_value){});
	value = &set->values[set->count - 1];
	if (attribute == GUARD_ID)
		return read_shaped(reader, value, ids, "an ID such as 046d:c077, 046d:* or *:*");
	if (attribute == GUARD_INTERFACE)
		return read_shaped(reader, value, interfaces,
				   "an interface such as 03:01:02, 03:01:* or 03:*:*");
	return attribute == GUARD_IF ? read_condition(reader, value) : read_string(reader, value);
}

static bool read_set(struct reader *reader, enum guard_attribute attribute, struct guard_set *set)
{
	int op = take_word(reader, operators);

	if (!take(reader, '{'))
		return op < 0 ? read_value(reader, attribute, set) :
				expected(reader, "a set in { }");
	set->op = op < 0 ? GUARD_EQUALS : op;
	if (peek(reader) == '}')
		return fail(
			reader,
			text_of("the set is empty, which USBGuard refuses too; fill it, or remove %s",
				attributes[attribute]));
	while (!take(reader, '}')) {
		if (!peek(reader) || peek(reader) == '#')
			return fail(reader, text_of("a { is never closed; add a }"));
		if (!read_value(reader, attribute, set))
			return false;
	}
	return true;
}

static bool read_attributes(struct reader *reader, struct guard_rule *rule)
{
	size_t size = word_size(reader);

	/* The ID may come first, without its keyword. */
	if (memchr(reader->at, ':', size) && !read_value(reader, GUARD_ID, &rule->sets[GUARD_ID]))
		return false;
	while (peek(reader) && peek(reader) != '#') {
		int attribute = take_word(reader, attributes);

		if (attribute < 0)
			return expected(reader, "an attribute such as id, name or with-interface");
		if (rule->sets[attribute].count && attribute != GUARD_LABEL)
			return fail(reader,
				    text_of("%s is there twice; use a set, as in one-of { ... }",
					    attributes[attribute]));
		if (!read_set(reader, attribute, &rule->sets[attribute]))
			return false;
	}
	return true;
}

bool guard_target_named(const char *name, enum guard_target *target)
{
	struct reader reader = { name };
	int found = take_word(&reader, targets);

	if (found < 0 || peek(&reader))
		return false;
	*target = found;
	return true;
}

char *guard_parse(const char *line, struct guard_rule *rule)
{
	struct reader reader = { line };
	int target = take_word(&reader, targets);

	*rule = (struct guard_rule){ target < 0 ? GUARD_BLOCK : target };
	if (target < 0)
		expected(&reader, "allow, block or reject");
	else
		read_attributes(&reader, rule);
	return reader.mistake;
}

void guard_rule_clear(struct guard_rule *rule)
{
	for (struct guard_set *set = rule->sets; set < rule->sets + GUARD_ATTRIBUTES; set++) {
		for (size_t i = 0; i < set->count; i++) {
			if (set->values[i].query)
				guard_rule_clear(set->values[i].query);
			free(set->values[i].query);
			free(set->values[i].text);
		}
		free(set->values);
	}
	*rule = (struct guard_rule){};
}
