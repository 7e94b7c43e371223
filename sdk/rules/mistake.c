// SPDX-License-Identifier: GPL-2.0
/* An error in a rule, with its place and a caret. */
#include <stdarg.h>

#include "parser.h"

#define CONTEXT_BYTES 70 /* on each side of the place, in a long line */

static bool continues_character(char byte)
{
	return (byte & 0xc0) == 0x80;
}

static int count_characters(const char *start, const char *end)
{
	int count = 0;

	for (; start < end; start++)
		count += !continues_character(*start);
	return count;
}

/* As it will be printed. */
static char *shown(const char *start, const char *end)
{
	char *text = need(strndup(start, end - start));

	for (char *tab = text; (tab = strchr(tab, '\t'));)
		*tab = ' ';
	return printable(text);
}

static int width(const char *start, const char *end)
{
	const char *text = shown(start, end);

	return count_characters(text, text + strlen(text));
}

void mistake(const struct parser *parser, struct span span, const char *format, ...)
{
	const char *line = parser->source.start, *from, *to = span.start;
	unsigned int number = 1;
	char message[1024];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	for (const char *at = line; at < span.start; at++) {
		if (*at == '\n' || (*at == '\r' && at[1] != '\n')) {
			line = at + 1;
			number++;
		}
	}
	from = span.start - line > CONTEXT_BYTES ? span.start - CONTEXT_BYTES : line;
	while (to < parser->source.end && !strchr("\r\n", *to) && to < span.start + CONTEXT_BYTES)
		to++;

	fprintf(stderr, "%s:%u:%d: error: %s\n%s\n%*s^", printable(parser->path), number,
		count_characters(line, span.start) + 1, printable(message), shown(from, to),
		width(from, span.start), "");
	for (int i = width(span.start, span.end < to ? span.end : to); i > 1; i--)
		fputc('~', stderr);
	fputc('\n', stderr);
	exit(EXIT_FAILURE);
}
