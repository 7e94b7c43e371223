// SPDX-License-Identifier: GPL-2.0
/* The grammar of a file: rules, and a default. */
#include <errno.h>
#include <lbm/abi.h>

#include "parser.h"

#define MAX_NAME 63

static bool accept_name(struct parser *parser, const char **name)
{
	struct token token = parser->token;
	struct parser ahead = *parser;

	if (token.type != TOKEN_WORD && token.type != TOKEN_STRING)
		return false;
	/* A name may have hyphens, which elsewhere subtract. */
	if (token.type == TOKEN_WORD) {
		ahead.at +=
			strspn(ahead.at,
			       "-_.0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ");
		token.bytes = (struct bytes){ (const uint8_t *)token.span.start,
					      ahead.at - token.span.start };
	}
	ahead.at += strspn(ahead.at, " \t");
	if (*ahead.at++ != ':')
		return false;
	if (!token.bytes.size || token.bytes.size > MAX_NAME ||
	    memchr(token.bytes.data, 0, token.bytes.size))
		mistake(parser, token.span, "a rule's name is 1 to %d bytes of text", MAX_NAME);
	*name = need(strndup((const char *)token.bytes.data, token.bytes.size));
	*parser = ahead;
	advance(parser);
	return true;
}

/* It must fit a reason, and the end of a path says the most. */
static char *place_name(const char *path, unsigned int line)
{
	char *name = text_of("%s:%u", basename(path), line);

	return strlen(name) > MAX_NAME ? name + strlen(name) - MAX_NAME : name;
}

static int accept_direction(struct parser *parser)
{
	return accept(parser, "rx") ? LBM_RX : accept(parser, "tx") ? LBM_TX : 0;
}

/* Returns its direction, or 0. The subsystem that has that field may not be known yet. */
static int parse_rule(struct parser *parser, struct rule *rule)
{
	bool allows = accept(parser, "allow"), has_verb = allows || accept(parser, "drop");
	int direction = has_verb ? accept_direction(parser) : 0;

	rule->drops = !allows;
	if (!has_verb || !accept_name(parser, &rule->name))
		rule->name = place_name(parser->path, rule->line);
	else if (!direction)
		direction = accept_direction(parser);
	rule->condition = parse_condition(parser);
	return direction;
}

static void parse_default(struct parser *parser, struct ruleset *rules)
{
	if (rules->default_line)
		mistake(parser, parser->token.span,
			"there is a default already, on line %u; remove one", rules->default_line);
	rules->default_line = parser->token.line;
	advance(parser);
	rules->default_drops = accept(parser, "drop");
	if (!rules->default_drops && !accept(parser, "allow"))
		mistake(parser, parser->token.span, "expected `default allow` or `default drop`");
}

static bool at_keyword(const struct parser *parser)
{
	return is(parser, "allow") || is(parser, "drop") || is(parser, "default");
}

/* After a rule with a verb, a bare expression is likelier the rest of that rule than a drop. */
static void end_statement(struct parser *parser, bool had_verb)
{
	const struct token *token = &parser->token;

	if (accept(parser, ";") || token->type == TOKEN_END || at_keyword(parser))
		return;
	if (is(parser, ")"))
		mistake(parser, token->span, "this ) has no (; remove it, or add one");
	if (!token->starts_line)
		mistake(parser, token->span, "expected an operator here, such as == or &&");
	if (had_verb)
		mistake(parser, token->span,
			"is this a rule of its own, or the rest of the last? Begin it with drop, or with && or ||");
}

struct ruleset *rules_parse(const char *path, const char *text, size_t size)
{
	struct ruleset *rules = need(calloc(1, sizeof(*rules)));
	size_t direction_count = 0;
	int *directions = NULL;
	struct parser parser;

	parser_start(&parser, path, text, size);
	while (parser.token.type != TOKEN_END) {
		struct rule rule = { .line = parser.token.line };
		bool is_default = is(&parser, "default"),
		     has_verb = !is_default && at_keyword(&parser);

		if (rules->count == RULES_MAX_RULES && !is_default)
			mistake(&parser, parser.token.span, "a file has at most %d rules; split it",
				RULES_MAX_RULES);
		if (is_default) {
			parse_default(&parser, rules);
		} else {
			APPEND(directions, direction_count, parse_rule(&parser, &rule));
			APPEND(rules->rules, rules->count, rule);
		}
		end_statement(&parser, has_verb);
	}
	if (!parser.subsystem)
		die("%s %s, so it is about no subsystem; write a rule such as `drop usb.idVendor == 0x1234`",
		    path, rules->count ? "names no field" : "has no rule");

	rules->path = path;
	rules->subsystem = parser.subsystem;
	for (size_t i = 0; i < direction_count; i++)
		if (directions[i])
			rules->rules[i].condition = node_both(
				node_binary(OP_EQ, node_field(rules->subsystem->direction),
					    node_number(directions[i])),
				rules->rules[i].condition);
	free(directions);
	return rules;
}

char *rules_read_text(const char *path, size_t *size)
{
	char *text = need(calloc(1, RULES_MAX_SIZE + 2));
	FILE *file = fopen(path, "re");

	*size = file ? fread(text, 1, RULES_MAX_SIZE + 1, file) : 0;
	if (!file || ferror(file))
		die("cannot read %s: %s", path, strerror(errno));
	if (*size > RULES_MAX_SIZE)
		die("%s is too large for a file of rules: the limit is %d MiB", path,
		    RULES_MAX_SIZE >> 20);
	fclose(file);
	return text;
}

struct ruleset *rules_read(const char *path)
{
	size_t size;
	const char *text = rules_read_text(path, &size);

	return rules_parse(path, text, size);
}
