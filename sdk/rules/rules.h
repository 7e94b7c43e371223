/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The rule language; docs/rules.md is its manual. A mistake in the text ends
 * the program with a message. What is parsed lives until the program ends.
 */
#ifndef LBM_RULES_H
#define LBM_RULES_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define RULES_MAX_SIZE (16 << 20)
#define RULES_MAX_RULES 65536
#define RULES_MAX_DEPTH 200
#define RULES_MAX_TERMS 20000 /* in one rule */
#define RULES_MAX_SHAPES 1000
#define RULES_MAX_BYTES 512 /* in a string, byte string or slice */

struct bytes {
	const uint8_t *data;
	size_t size;
};

enum field_type {
	FIELD_NUMBER,
	FIELD_TEXT, /* ends at a NUL, within its size */
	FIELD_BYTES,
	FIELD_PAYLOAD,
};

struct field {
	const char *name;
	const char *member; /* its path in the context */
	struct subsystem *subsystem;
	enum field_type type;
	uint32_t size;
	int64_t min, max;
	struct node *present; /* NULL if every packet has it */
};

/* One sort of packet: a kind's macro, and some fields' values in it. */
struct kind {
	const char *macro;
	struct node *facts; /* equalities of a field and a number, under OP_AND */
};

struct subsystem {
	const char *name;
	const struct field *direction, *data_length, *data;
	struct kind *kinds;
	size_t kind_count;
	struct node *spared; /* from `default drop`; or NULL */
};

/*
 * Every value is a signed 64-bit number that wraps; a condition is 0 or 1. No
 * field is absent here: the parser has put its presence in front, under OP_AND.
 */
enum op {
	OP_NUMBER, /* number */
	OP_FIELD, /* field */
	OP_ELEMENT, /* field[number], as an unsigned byte */
	OP_PAYLOAD, /* the payload's byte at left; 0 outside it */
	OP_TEXT_IS, /* field, bytes */
	OP_TEXT_SAME, /* left and right are OP_FIELD */
	OP_TEXT_HAS, /* field, bytes */
	OP_PAYLOAD_HAS, /* bytes lie in the payload, from offset left and before offset right */
	OP_IN, /* left, ranges: sorted, and apart */
	OP_NOT, /* left is 0 */
	OP_AND, /* these two are lazy, and take conditions */
	OP_OR,
	OP_EQ,
	OP_NE,
	OP_LT,
	OP_LE,
	OP_GT,
	OP_GE,
	OP_BIT_OR,
	OP_BIT_XOR,
	OP_BIT_AND,
	OP_SHIFT_LEFT, /* both take the low 6 bits of the count */
	OP_SHIFT_RIGHT, /* keeps the sign */
	OP_ADD,
	OP_SUBTRACT,
	OP_MULTIPLY,
	OP_DIVIDE, /* towards 0; x / 0 is 0 */
	OP_REMAINDER, /* x % 0 is x */
};

struct range {
	int64_t low, high;
};

struct node {
	enum op op;
	struct node *left, *right;
	int64_t number;
	const struct field *field;
	struct bytes bytes;
	struct range *ranges;
	size_t range_count;
};

struct rule {
	bool drops;
	const char *name; /* as given, or "FILE:LINE" */
	unsigned int line;
	struct node *condition; /* with its direction, if it has one */
};

struct ruleset {
	const char *path;
	const struct subsystem *subsystem;
	struct rule *rules;
	size_t count;
	bool default_drops;
	unsigned int default_line;
};

/* @path names the text in messages. */
struct ruleset *rules_parse(const char *path, const char *text, size_t size);
struct ruleset *rules_read(const char *path);
char *rules_read_text(const char *path, size_t *size);

/* Writes a C filter. With @every_packet it asks for those too that it could never drop. */
void rules_write_c(FILE *out, const struct ruleset *rules, const char *filter_name,
		   bool every_packet);

/* What an operator from OP_EQ on gives for two numbers. */
int64_t rules_calculate(enum op op, int64_t left, int64_t right);

#endif
