// SPDX-License-Identifier: GPL-2.0
/*
 * A condition that is true of the devices that one of USBGuard's rules matches.
 * Where its manual and its program differ we follow the program, with a warning.
 * Each test is text that can stand beside && as it is. Functions free those they take.
 */
#include <strings.h>

#include "parser.h"
#include "usbguard.h"

#define LINUX_FOUNDATION "1d6b:"
#define HASH_LENGTH 44
#define NEXT_LINE " &&\n      "

static const char *const text_fields[GUARD_ATTRIBUTES] = {
	[GUARD_HASH] = "usb.hash",    [GUARD_PARENT_HASH] = "usb.parent_hash",
	[GUARD_NAME] = "usb.product", [GUARD_SERIAL] = "usb.serial",
	[GUARD_PORT] = "usb.port",    [GUARD_CONNECT_TYPE] = "usb.connect_type",
};

struct texts {
	char **items;
	size_t count;
};

static char *constant(bool truth)
{
	return text_of("%s", truth ? "true" : "false");
}

static void add(struct texts *texts, char *text)
{
	for (size_t i = 0; i < texts->count; i++) {
		if (!strcmp(texts->items[i], text)) {
			free(text);
			return;
		}
	}
	APPEND(texts->items, texts->count, text);
}

static char *join(struct texts texts, const char *before, const char *between, const char *after)
{
	char *whole;
	size_t size;
	FILE *out = need(open_memstream(&whole, &size));

	fputs(before, out);
	for (size_t i = 0; i < texts.count; i++) {
		fprintf(out, "%s%s", i ? between : "", texts.items[i]);
		free(texts.items[i]);
	}
	fputs(after, out);
	if (fclose(out))
		need(NULL);
	free(texts.items);
	return whole;
}

/* Whether @tests hold in the number that @op asks for. */
static char *combine(struct texts tests, enum guard_operator op)
{
	if (op == GUARD_NONE_OF)
		return join(tests, "!(", " || ", ")");
	if (op == GUARD_ONE_OF && tests.count > 1)
		return join(tests, "(", " || ", ")");
	return join(tests, "", " && ", "");
}

/* USBGuard compares IDs as text, and a device's is in lower case. */
static bool can_be_an_id(struct guard_translation *result, const char *id)
{
	if (!strpbrk(id, "ABCDEF"))
		return true;
	result->warning = "an ID with capital letters matches no device in USBGuard, nor here";
	return false;
}

static char *id_test(struct guard_translation *result, const char *id, enum guard_operator op)
{
	if (op == GUARD_MATCH_ALL && strchr(id, '*')) {
		result->warning =
			"under match-all, an ID with * matches no device in USBGuard, nor here";
		return constant(false);
	}
	if (!can_be_an_id(result, id))
		return constant(false);
	if (*id == '*')
		return constant(true);
	if (id[5] == '*')
		return text_of("usb.idVendor == 0x%.4s", id);
	return text_of("usb.idVendor == 0x%.4s && usb.idProduct == 0x%s", id, id + 5);
}

static char *text_test(struct guard_translation *result, enum guard_attribute attribute,
		       const struct guard_value *value)
{
	const struct field *field = field_named(text_fields[attribute]);
	bool is_hash = attribute == GUARD_HASH || attribute == GUARD_PARENT_HASH;
	size_t length = strlen(value->text);
	char *quoted, *test;

	if (value->has_nul || length >= field->size || (is_hash && length != HASH_LENGTH)) {
		result->warning =
			is_hash ?
				"a hash that is not 44 characters matches no device in USBGuard, nor here" :
				"a string that is too long or holds \\x00 matches no device in USBGuard, nor here";
		return constant(false);
	}
	quoted = rules_quote(value->text);
	test = text_of("%s == %s", field->name, quoted);
	free(quoted);
	return test;
}

/* An attribute of which a device has one value. */
static char *single_test(struct guard_translation *result, enum guard_attribute attribute,
			 const struct guard_set *set)
{
	struct texts tests = {};

	if (set->op == GUARD_MATCH_ALL && attribute != GUARD_ID) {
		result->warning =
			"match-all on strings matches every device in USBGuard, and so here; one-of compares them";
		return constant(true);
	}
	if ((set->op == GUARD_EQUALS || set->op == GUARD_EQUALS_ORDERED) && set->count > 1) {
		result->warning =
			"no device equals several IDs or strings, in USBGuard or here; one-of takes any of them";
		return constant(false);
	}
	for (const struct guard_value *value = set->values; value < set->values + set->count;
	     value++)
		add(&tests, attribute == GUARD_ID ? id_test(result, value->text, set->op) :
						    text_test(result, attribute, value));
	return combine(tests, set->op == GUARD_MATCH_ALL ? GUARD_ONE_OF : set->op);
}

static char *members_after(const char *before, const struct guard_set *set)
{
	struct texts members = {};

	for (size_t i = 0; i < set->count; i++)
		add(&members, text_of("%s", set->values[i].text));
	return join(members, before, ", ", "}");
}

/* `equals` wants as many as it lists, and each of those; one interface may answer for several. */
static char *interface_test(const struct guard_set *set)
{
	const size_t room = field_named("usb.interfaces")->size / sizeof(uint32_t);
	struct texts tests = {};

	if (set->op == GUARD_ONE_OF)
		return members_after("any usb.interfaces in {", set);
	if (set->op == GUARD_NONE_OF)
		return members_after("all usb.interfaces not in {", set);
	if (set->op == GUARD_MATCH_ALL)
		return members_after("all usb.interfaces in {", set);
	if (set->op != GUARD_ALL_OF)
		add(&tests, text_of("usb.interface_count == %zu", set->count));
	/* A device with more than there is room for is refused anyway. */
	for (size_t i = 0; i < set->count; i++)
		if (set->op != GUARD_EQUALS_ORDERED)
			add(&tests, text_of("any usb.interfaces in {%s}", set->values[i].text));
		else if (i < room)
			add(&tests, text_of("usb.interfaces[%zu] in {%s}", i, set->values[i].text));
	return join(tests, "", tests.count > 2 ? NEXT_LINE : " && ", "");
}

static bool has_value_from(const struct guard_set *set, const char *start)
{
	for (size_t i = 0; i < set->count; i++)
		if (!strncmp(set->values[i].text, start, strlen(start)))
			return true;
	return false;
}

static char *earlier_id_test(struct guard_translation *result, const struct guard_set *set)
{
	struct texts members = {};

	for (size_t i = 0; i < set->count; i++) {
		const char *id = set->values[i].text;

		if (*id == '*' || !can_be_an_id(result, id))
			continue;
		add(&members, id[5] == '*' ? text_of("0x%.4s0000..0x%.4sffff", id, id) :
					     text_of("0x%.4s%s", id, id + 5));
	}
	return members.count ? join(members, "any usb.earlier_ids in {", ", ", "}") :
			       constant(false);
}

/* The lists do not say which device had a value, so a query can ask only for any one value. */
static const struct guard_set *only_set_of(const struct guard_rule *query)
{
	const struct guard_set *ids = &query->sets[GUARD_ID],
			       *interfaces = &query->sets[GUARD_INTERFACE];
	const struct guard_set *set = ids->count ? ids : interfaces;

	for (enum guard_attribute each = 0; each < GUARD_IF; each++)
		if (query->sets[each].count && &query->sets[each] != set)
			return NULL;
	if (set->op == GUARD_ONE_OF || (set->count == 1 && set->op == GUARD_ALL_OF))
		return set;
	return set == ids && set->count == 1 && set->op <= GUARD_EQUALS_ORDERED ? set : NULL;
}

/* If the earlier devices overflow their list, the test is @when_unsure. */
static char *query_test(struct guard_translation *result, const struct guard_rule *query,
			bool when_unsure)
{
	const struct guard_set *set = query ? only_set_of(query) : NULL;
	bool of_ids = set && query->sets[GUARD_ID].count;
	const struct field *list =
		field_named(of_ids ? "usb.earlier_ids" : "usb.earlier_interfaces");
	char *found, *test;

	if (!set) {
		result->error =
			"allowed-matches has an equivalent only if its query is `id ID`, `id one-of { ... }` or `with-interface one-of { ... }` alone";
		return constant(false);
	}
	if (has_value_from(set, of_ids ? LINUX_FOUNDATION : "09:") || has_value_from(set, "*"))
		result->error =
			"this allowed-matches has no equivalent: it counts root hubs, and LBM does not";
	found = of_ids ? earlier_id_test(result, set) :
			 members_after("any usb.earlier_interfaces in {", set);
	if (!when_unsure)
		return found;
	test = text_of("(%s ||\n        %s > %zu)", found, list->count->name,
		       list->size / sizeof(uint32_t));
	free(found);
	return test;
}

/* @stricter is the value that keeps a device out. */
static char *condition_test(struct guard_translation *result, const struct guard_value *value,
			    bool stricter)
{
	bool is_true = !strcasecmp(value->text, "true");
	struct texts test = {};

	if (is_true || !strcasecmp(value->text, "false"))
		return constant(is_true != value->negated);
	if (!strcasecmp(value->text, "allowed-matches")) {
		add(&test, query_test(result, value->query, stricter != value->negated));
		return join(test, value->negated ? "!" : "", "", "");
	}
	if (!strcasecmp(value->text, "localtime"))
		result->error = "localtime has no equivalent: rules know no time of day";
	else if (!strcasecmp(value->text, "random"))
		result->error =
			"random has no equivalent: a device gets the same verdict each time";
	else if (!strcasecmp(value->text, "rule-applied") ||
		 !strcasecmp(value->text, "rule-evaluated"))
		result->error =
			"rule-applied and rule-evaluated have no equivalent: rules keep no history";
	else
		result->error = "unknown condition; there are true, false and allowed-matches";
	return constant(false);
}

static char *conditions_test(struct guard_translation *result, const struct guard_rule *rule)
{
	const struct guard_set *set = &rule->sets[GUARD_IF];
	bool stricter = (rule->target != GUARD_ALLOW) != (set->op == GUARD_NONE_OF);
	struct texts tests = {};

	for (size_t i = 0; i < set->count; i++)
		add(&tests, condition_test(result, &set->values[i], stricter));
	return combine(tests, set->op);
}

static bool names_root_hub(const struct guard_rule *rule)
{
	const struct guard_set *ids = &rule->sets[GUARD_ID], *ports = &rule->sets[GUARD_PORT];

	return (ports->op != GUARD_NONE_OF && has_value_from(ports, "usb")) ||
	       (ids->op != GUARD_NONE_OF && has_value_from(ids, LINUX_FOUNDATION "000"));
}

struct guard_translation guard_translate(const struct guard_rule *rule)
{
	struct guard_translation result = {};
	struct texts tests = {};

	subsystem_prepare(subsystem_named("usb"));
	if (rule->target != GUARD_ALLOW && names_root_hub(rule))
		result.error =
			"LBM never blocks a root hub; block the devices on it, with via-port";
	for (enum guard_attribute each = 0; each < GUARD_LABEL; each++) {
		const struct guard_set *set = &rule->sets[each];

		if (set->count)
			add(&tests, each == GUARD_IF	    ? conditions_test(&result, rule) :
				    each == GUARD_INTERFACE ? interface_test(set) :
							      single_test(&result, each, set));
	}
	result.condition = tests.count ? join(tests, "", NEXT_LINE, "") : constant(true);
	return result;
}
