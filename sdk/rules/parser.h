/* SPDX-License-Identifier: GPL-2.0 */
/* The inside of the rule language's front end. */
#ifndef LBM_RULES_PARSER_H
#define LBM_RULES_PARSER_H

#include <stdlib.h>
#include <string.h>

#include "rules.h"
#include "tool.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

enum token_type { TOKEN_END, TOKEN_WORD, TOKEN_NUMBER, TOKEN_STRING, TOKEN_BYTES, TOKEN_SYMBOL };

/* A stretch of the source. */
struct span {
	const char *start, *end;
};

struct token {
	enum token_type type;
	struct span span;
	unsigned int line;
	bool starts_line;
	int64_t number;
	struct bytes bytes;
	unsigned int wildcards; /* the last bytes of a byte string, which were * and are 0 */
};

struct parser {
	const char *path;
	struct span source;
	const char *at;
	unsigned int line;
	struct token token;
	const char *previous_end;
	unsigned int brackets; /* inside them, 10:20 is no byte string */
	unsigned int depth;
	unsigned int terms;
	bool raw; /* no field is absent, as in a context's own notes and at a binding */
	struct subsystem *subsystem;
	struct span packet_field; /* the current rule's first that a binding lacks */
};

enum value_type {
	VALUE_NUMBER,
	VALUE_CONDITION,
	VALUE_LIST,
	VALUE_LITERAL, /* a string or a byte string */
	VALUE_TEXT,
	VALUE_SLICE, /* of the payload, or of a field of bytes or text */
};

struct value {
	enum value_type type;
	struct span span;
	struct node *node; /* for a slice, its offset */
	struct node *present; /* NULL if it always is */
	const struct field *field;
	struct bytes bytes;
	bool quoted;
	int64_t length; /* of a slice; -1 for all of the payload */
	int64_t min, max; /* of a number */
};

/* mistake.c */
_Noreturn void mistake(const struct parser *parser, struct span span, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

/* lexer.c */
void parser_start(struct parser *parser, const char *path, const char *text, size_t size);
void advance(struct parser *parser);
/* Words match in any letter case. */
bool is(const struct parser *parser, const char *text);
bool accept(struct parser *parser, const char *text);

/* table.c */
const struct field *field_named(const char *name);
bool constant_named(const char *name, int64_t *value);
const char *nearest_name(const char *name);
struct subsystem *subsystem_named(const char *name);
json_t *context_notes(void);
/* Reads the subsystem's notes, the first time. */
void subsystem_prepare(struct subsystem *subsystem);

/* expression.c */
struct node *parse_condition(struct parser *parser);
/* A number, or a condition as 0 or 1. What is absent counts as 0. */
struct node *parse_quantity(struct parser *parser);

/* nodes.c: these fold constants. */
struct node *node_new(struct node node);
struct node *node_number(int64_t number);
struct node *node_field(const struct field *field);
struct node *node_not(struct node *operand);
struct node *node_binary(enum op op, struct node *left, struct node *right);
/* Either may be NULL, for true. */
struct node *node_both(struct node *left, struct node *right);
/* A tree no deeper than it must be. */
struct node *node_join(enum op op, struct node **nodes, size_t count);

/* values.c */
struct value value_of_field(struct parser *parser, const struct field *field, struct span span);
struct value value_of_number(int64_t number, struct span span);
struct value value_of_condition(struct node *condition, struct span span);
struct value as_number(const struct parser *parser, struct value value);
struct node *as_condition(const struct parser *parser, struct value value);
struct value value_slice(const struct parser *parser, struct value whole, struct value offset,
			 int64_t length, struct span span);
struct value value_calculate(const struct parser *parser, enum op op, struct value left,
			     struct value right);
struct node *compare(const struct parser *parser, enum op op, struct value left,
		     struct value right);
/* Whether any value of @list is in @ranges or, if @outside, is not. */
struct node *list_has(struct value list, const struct range *ranges, size_t count, bool outside);
struct node *contains(const struct parser *parser, struct value whole, struct value part);
void check_range(const struct parser *parser, struct value value, struct value constant, int slack);

#define APPEND(array, count, item)                                                     \
	do {                                                                           \
		__typeof__(item) appended = (item);                                    \
                                                                                       \
		if (!((count) & ((count) - 1)))                                        \
			(array) = need(reallocarray(array, 2 * (count) + 1,            \
						    sizeof(__typeof__(appended)[1]))); \
		(array)[(count)++] = appended;                                         \
	} while (0)

#endif
