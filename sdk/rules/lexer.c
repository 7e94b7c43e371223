// SPDX-License-Identifier: GPL-2.0
/* From a rule's text to tokens. The text ends with a NUL. */
#include <ctype.h>
#include <errno.h>
#include <strings.h>

#include "parser.h"

static const char *const symbols[] = {
	"||", "&&", "==", "!=", "<=", ">=", "<<", ">>", "..", "<", ">", "!", "|", "^", "&",
	"+",  "-",  "*",  "/",	"%",  "~",  "(",  ")",	"[",  "]", "{", "}", ",", ":", ";",
};

static bool looking_at(const struct parser *parser, const char *text)
{
	return !strncmp(parser->at, text, strlen(text));
}

static struct span here(const struct parser *parser, size_t size)
{
	return (struct span){ parser->at, parser->at + size };
}

static void skip(struct parser *parser, const char *until)
{
	for (; parser->at < until; parser->at++)
		parser->line += *parser->at == '\n' ||
				(*parser->at == '\r' && parser->at[1] != '\n');
}

static void skip_blanks(struct parser *parser)
{
	for (;;) {
		const char *at = parser->at;

		if (isspace((unsigned char)*at)) {
			skip(parser, at + 1);
		} else if (looking_at(parser, NO_BREAK_SPACE)) {
			skip(parser, at + strlen(NO_BREAK_SPACE));
		} else if (looking_at(parser, BYTE_ORDER_MARK)) {
			skip(parser, at + strlen(BYTE_ORDER_MARK));
		} else if (*at == '#' || looking_at(parser, "//")) {
			skip(parser, at + strcspn(at, "\r\n"));
		} else if (looking_at(parser, "/*")) {
			if (!(at = strstr(at + 2, "*/")))
				mistake(parser, here(parser, 2),
					"this comment has no end; close it with */");
			skip(parser, at + 2);
		} else {
			return;
		}
	}
}

static bool is_word_character(char character)
{
	return isalnum((unsigned char)character) || character == '_';
}

static bool is_hex_pair(const char *at)
{
	return isxdigit((unsigned char)at[0]) && isxdigit((unsigned char)at[1]);
}

static uint8_t hex_pair(const char *at)
{
	return strtoul((char[]){ at[0], at[1], 0 }, NULL, 16);
}

static void add_byte(struct parser *parser, uint8_t *bytes, uint8_t byte)
{
	if (parser->token.bytes.size == RULES_MAX_BYTES)
		mistake(parser, (struct span){ parser->token.span.start, parser->at },
			"this is longer than the limit of %d bytes", RULES_MAX_BYTES);
	bytes[parser->token.bytes.size++] = byte;
}

static void keep_bytes(struct parser *parser, enum token_type type, const uint8_t *bytes)
{
	size_t size = parser->token.bytes.size;

	parser->token.type = type;
	parser->token.bytes.data = memcpy(need(calloc(1, size + 1)), bytes, size);
}

static void read_byte_string(struct parser *parser)
{
	uint8_t bytes[RULES_MAX_BYTES];

	for (;; parser->at++) {
		bool wild = *parser->at == '*';

		if (!wild && parser->token.wildcards)
			mistake(parser, here(parser, 1),
				"only the last bytes can be *, as in 03:*:*");
		if (!wild && (!is_hex_pair(parser->at) || is_word_character(parser->at[2])))
			mistake(parser, here(parser, 1),
				"a byte is two hexadecimal digits, as in 00:1a:7d");
		add_byte(parser, bytes, wild ? 0 : hex_pair(parser->at));
		parser->token.wildcards += wild;
		parser->at += wild ? 1 : 2;
		if (*parser->at != ':')
			break;
	}
	keep_bytes(parser, TOKEN_BYTES, bytes);
}

static uint8_t read_escape(struct parser *parser)
{
	static const char names[] = "\\\"nrt0", meanings[] = "\\\"\n\r\t";
	const char *at = parser->at, *name = at[1] ? strchr(names, at[1]) : NULL;

	if (!name && (at[1] != 'x' || !is_hex_pair(at + 2)))
		mistake(parser, here(parser, 1),
			"unknown escape; there are \\\\, \\\", \\n, \\r, \\t, \\0 and \\xNN");
	parser->at += name ? 2 : 4;
	return name ? meanings[name - names] : hex_pair(at + 2);
}

/* Editors and documents put these in place of the plain ones. */
static void refuse_typography(const struct parser *parser, struct span span)
{
	static const char *const quotes[] = { "\u201c", "\u201d", "\u201e", "\u2018",
					      "\u2019", "\u00ab", "\u00bb" };

	for (size_t i = 0; i < ARRAY_SIZE(quotes); i++) {
		const char *found =
			memmem(span.start, span.end - span.start, quotes[i], strlen(quotes[i]));

		if (found)
			mistake(parser, (struct span){ found, found + strlen(quotes[i]) },
				"%s is a typographic quote; use the plain one, \"", quotes[i]);
	}
}

static void read_string(struct parser *parser)
{
	const char *start = parser->at++;
	uint8_t bytes[RULES_MAX_BYTES];

	while (*parser->at != '"') {
		if (strchr("\r\n", *parser->at)) {
			refuse_typography(parser, (struct span){ start, parser->at });
			mistake(parser, (struct span){ start, parser->at },
				"this string has no end; close it with \"");
		}
		add_byte(parser, bytes, *parser->at == '\\' ? read_escape(parser) : *parser->at++);
	}
	parser->at++;
	keep_bytes(parser, TOKEN_STRING, bytes);
}

char *rules_quote(const char *text)
{
	char *escaped = need(calloc(2, strlen(text) + 1)), *end = escaped, *safe, *quoted;

	for (; *text; *end++ = *text++)
		if (*text == '"' || *text == '\\')
			*end++ = '\\';
	safe = printable(escaped);
	quoted = text_of("\"%s\"", safe);
	free(safe);
	free(escaped);
	return quoted;
}

static void read_number(struct parser *parser)
{
	bool hex = !strncasecmp(parser->at, "0x", 2);
	struct span span = here(parser, 0);
	unsigned long long value;
	char *end;
	int size;

	while (is_word_character(*span.end))
		span.end++;
	size = (int)(span.end - span.start);
	errno = 0;
	value = strtoull(span.start, &end, hex ? 16 : 10);
	if (end != span.end)
		mistake(parser, span, "this is no number; hexadecimal needs 0x, as in 0x413c");
	if (errno || (!hex && value > INT64_MAX))
		mistake(parser, span, "this number is out of range: numbers have 64 bits");
	/* lsusb prints vendor 0x0781 as 0781, and C would read 0644 as octal. */
	if (!hex && *span.start == '0' && value > 7)
		mistake(parser, span, "%.*s is ambiguous; write 0x%.*s or %llu", size, span.start,
			size, span.start, value);
	parser->token.type = TOKEN_NUMBER;
	parser->token.number = (int64_t)value;
	parser->at = span.end;
}

static void read_symbol(struct parser *parser)
{
	size_t size = 1;

	for (size_t i = 0; i < ARRAY_SIZE(symbols); i++) {
		if (looking_at(parser, symbols[i])) {
			parser->token.type = TOKEN_SYMBOL;
			parser->brackets += *parser->at == '[';
			parser->brackets -= *parser->at == ']' && parser->brackets;
			parser->at += strlen(symbols[i]);
			return;
		}
	}
	while ((parser->at[size] & 0xc0) == 0x80 && size < 4)
		size++;
	refuse_typography(parser, here(parser, size));
	if (*parser->at == '=')
		mistake(parser, here(parser, 1), "to compare, write ==");
	if (*parser->at == '\'')
		mistake(parser, here(parser, 1), "a string takes double quotes, \"");
	mistake(parser, here(parser, size), "unexpected character %.*s", (int)size, parser->at);
}

void advance(struct parser *parser)
{
	unsigned int line = parser->line;
	const char *at;

	parser->previous_end = parser->at;
	skip_blanks(parser);
	at = parser->at;
	parser->token = (struct token){ TOKEN_END, { at }, parser->line, parser->line != line };
	if (!parser->brackets && is_hex_pair(at) && at[2] == ':' &&
	    (isxdigit((unsigned char)at[3]) || at[3] == '*')) {
		read_byte_string(parser);
	} else if (isdigit((unsigned char)*at)) {
		read_number(parser);
	} else if (is_word_character(*at)) {
		parser->token.type = TOKEN_WORD;
		while (is_word_character(*parser->at) ||
		       (*parser->at == '.' && is_word_character(parser->at[1])))
			parser->at++;
	} else if (*at == '"') {
		read_string(parser);
	} else if (*at) {
		read_symbol(parser);
	}
	parser->token.span.end = parser->at;
}

void parser_start(struct parser *parser, const char *path, const char *text, size_t size)
{
	const char *nul = memchr(text, 0, size);

	*parser = (struct parser){ .path = path, .at = text, .line = 1 };
	if (looking_at(parser, BYTE_ORDER_MARK))
		parser->at += strlen(BYTE_ORDER_MARK);
	parser->source = (struct span){ parser->at, text + size };
	if (nul)
		die("%s is not plain text: it has NUL bytes, as UTF-16 does; save it as UTF-8",
		    path);
	advance(parser);
	parser->token.starts_line = true;
}

bool is(const struct parser *parser, const char *text)
{
	const struct token *token = &parser->token;

	return (token->type == TOKEN_WORD || token->type == TOKEN_SYMBOL) &&
	       (size_t)(token->span.end - token->span.start) == strlen(text) &&
	       !strncasecmp(token->span.start, text, strlen(text));
}

bool accept(struct parser *parser, const char *text)
{
	if (!is(parser, text))
		return false;
	advance(parser);
	return true;
}
