// SPDX-License-Identifier: GPL-2.0
/* Types, ranges and absent fields: from what a rule says to plain expressions. */
#include <inttypes.h>
#include <lbm/abi.h>

#include "parser.h"

#define SHOW(value)                                                                                \
	(int)((value).span.end - (value).span.start > 60 ? 60 :                                    \
							   (value).span.end - (value).span.start), \
		(value).span.start

static const char *type_name(struct value value)
{
	static const char *const names[] = {
		[VALUE_NUMBER] = "a number",	   [VALUE_CONDITION] = "a condition",
		[VALUE_LITERAL] = "a byte string", [VALUE_TEXT] = "text",
		[VALUE_SLICE] = "bytes",	   [VALUE_LIST] = "a list",
	};

	return value.quoted ? "a string" : names[value.type];
}

static struct span both_spans(struct value left, struct value right)
{
	return left.span.start < right.span.start ?
		       (struct span){ left.span.start, right.span.end } :
		       (struct span){ right.span.start, left.span.end };
}

static struct value number_value(struct node *node, struct node *present, struct span span)
{
	return (struct value){
		VALUE_NUMBER, span, node, present, .min = INT64_MIN, .max = INT64_MAX
	};
}

struct value value_of_number(int64_t number, struct span span)
{
	return number_value(node_number(number), NULL, span);
}

struct value value_of_condition(struct node *condition, struct span span)
{
	return (struct value){ VALUE_CONDITION, span, condition, .max = 1 };
}

struct value value_of_field(struct parser *parser, const struct field *field, struct span span)
{
	struct value value = { VALUE_NUMBER,	  span,
			       node_field(field), .field = field,
			       .min = field->min, .max = field->max };

	if (parser->subsystem && parser->subsystem != field->subsystem)
		mistake(parser, span,
			"%s is a field of %s, and these rules are about %s; put each subsystem's rules in a file of their own",
			field->name, field->subsystem->name, parser->subsystem->name);
	parser->subsystem = field->subsystem;
	subsystem_prepare(field->subsystem);
	if (!field->at_binding && !parser->packet_field.start)
		parser->packet_field = span;
	value.present = parser->raw ? NULL : field->present;
	if (field->type == FIELD_TEXT) {
		value.type = VALUE_TEXT;
	} else if (field->type == FIELD_LIST) {
		value.type = VALUE_LIST;
	} else if (field->type != FIELD_NUMBER) {
		value.type = VALUE_SLICE;
		value.node = node_number(0);
		value.length = field->type == FIELD_PAYLOAD ? -1 : (int64_t)field->size;
	}
	return value;
}

static struct node *payload_length(struct value slice)
{
	return node_field(slice.field->subsystem->data_length);
}

static struct node *byte_of(struct value slice, int64_t index)
{
	struct node *offset = index ? node_binary(OP_ADD, slice.node, node_number(index)) :
				      slice.node;

	if (slice.field->type == FIELD_PAYLOAD)
		return node_new((struct node){ OP_PAYLOAD, offset, .field = slice.field });
	return node_new(
		(struct node){ OP_ELEMENT, .number = offset->number, .field = slice.field });
}

/* Bytes make a number in the order that they are written in. */
struct value as_number(const struct parser *parser, struct value value)
{
	int64_t size = value.type == VALUE_SLICE ? value.length : (int64_t)value.bytes.size;
	struct value number = number_value(NULL, value.present, value.span);

	if (value.type == VALUE_NUMBER || value.type == VALUE_CONDITION)
		return value;
	if (value.type == VALUE_LIST)
		mistake(parser, value.span,
			"%.*s is a list; write `any %.*s in {...}`, or `all`, or take one value with [0]",
			SHOW(value), SHOW(value));
	if (value.type == VALUE_TEXT || value.quoted)
		mistake(parser, value.span, "%.*s is %s, where a number is needed%s", SHOW(value),
			type_name(value),
			value.quoted ? "; write a number without quotes" :
				       "; compare it with a string in quotes");
	if (size < 1 || size > 8)
		mistake(parser, value.span,
			"%.*s is too long for a number; take up to 8 bytes, as in [0:2]",
			SHOW(value));
	for (int64_t i = 0; i < size; i++) {
		struct node *byte = value.type == VALUE_SLICE ? byte_of(value, i) :
								node_number(value.bytes.data[i]);

		number.node =
			i ? node_binary(OP_BIT_OR,
					node_binary(OP_SHIFT_LEFT, number.node, node_number(8)),
					byte) :
			    byte;
	}
	if (value.type == VALUE_SLICE && size < 8) {
		number.min = 0;
		number.max = (INT64_C(1) << 8 * size) - 1;
	}
	return number;
}

struct node *as_condition(const struct parser *parser, struct value value)
{
	struct node *test = value.node;

	if (value.type == VALUE_LITERAL)
		mistake(parser, value.span, "%s is no condition; compare a field with it",
			type_name(value));
	if (value.type == VALUE_TEXT)
		test = node_not(node_new((struct node){ OP_TEXT_IS, .field = value.field }));
	else if (value.type == VALUE_SLICE && value.length < 0)
		test = node_binary(OP_NE, payload_length(value), node_number(0));
	else if (value.type != VALUE_CONDITION)
		test = node_binary(OP_NE, as_number(parser, value).node, node_number(0));
	return node_both(value.present, test);
}

static struct value payload_slice(struct value slice, struct value offset)
{
	struct node *length = payload_length(slice), *room = node_number(slice.length);
	bool fixed = offset.node->op == OP_NUMBER && offset.node->number >= 0;

	/* A negative constant counts from the end, as in Wireshark. */
	if (offset.node->op == OP_NUMBER && !fixed)
		slice.node = node_binary(OP_ADD, length, offset.node);
	if (fixed)
		slice.present = node_binary(OP_GE, length, node_binary(OP_ADD, slice.node, room));
	else
		slice.present =
			node_both(offset.present,
				  node_both(node_binary(OP_GE, slice.node, node_number(0)),
					    node_binary(OP_LE, slice.node,
							node_binary(OP_SUBTRACT, length, room))));
	return slice;
}

static struct value list_element(const struct parser *parser, struct value list, int64_t index,
				 int64_t length, struct span span)
{
	const struct field *field = list.field;

	if (length != 1 || (uint64_t)index >= field->size / sizeof(uint32_t))
		mistake(parser, span,
			"this is out of range: take one value of %s, from [0] to [%zu]",
			field->name, field->size / sizeof(uint32_t) - 1);
	list.type = VALUE_NUMBER;
	list.span = span;
	list.node = node_new((struct node){ OP_ELEMENT, .number = index, .field = field });
	list.present = node_both(list.present,
				 node_binary(OP_GT, node_field(field->count), node_number(index)));
	return list;
}

struct node *list_has(struct value list, const struct range *ranges, size_t count, bool outside)
{
	struct node **tests = NULL, *any;
	size_t test_count = 0;

	for (size_t i = 0; i < count + outside; i++) {
		struct range range =
			outside ? (struct range){ i ? ranges[i - 1].high + 1 : list.min,
						  i < count ? ranges[i].low - 1 : list.max } :
				  ranges[i];

		if (range.low <= range.high)
			APPEND(tests, test_count,
			       node_new((struct node){ OP_ANY, node_number(range.low),
						       node_number(range.high),
						       .field = list.field }));
	}
	any = node_join(OP_OR, tests, test_count);
	free(tests);
	return any;
}

struct value value_slice(const struct parser *parser, struct value whole, struct value offset,
			 int64_t length, struct span span)
{
	struct value slice = { VALUE_SLICE, span, .present = whole.present, .field = whole.field,
			       .length = length };
	int64_t size = whole.field->type == FIELD_PAYLOAD ? INT32_MAX : whole.field->size;

	if (whole.type == VALUE_NUMBER)
		mistake(parser, span, "%s is a number, and has no bytes to index; use & and >>",
			whole.field->name);
	offset = as_number(parser, offset);
	slice.node = offset.node;
	if (whole.field->type == FIELD_PAYLOAD && offset.node->op != OP_NUMBER)
		return payload_slice(slice, offset);
	if (offset.node->op != OP_NUMBER)
		mistake(parser, offset.span, "an offset into %s must be constant",
			whole.field->name);
	if (whole.type == VALUE_LIST)
		return list_element(parser, whole, offset.node->number, length, span);
	if (offset.node->number > size - length ||
	    offset.node->number < (whole.field->type == FIELD_PAYLOAD ? -size : 0))
		mistake(parser, span, "this is out of range: %s has at most %" PRId64 " bytes",
			whole.field->name, size);
	if (whole.field->type == FIELD_PAYLOAD)
		return payload_slice(slice, offset);
	/* Text is padded with zeros, so a slice lies within it if its last byte is not one. */
	if (whole.type == VALUE_TEXT)
		slice.present =
			node_both(slice.present,
				  node_binary(OP_NE, byte_of(slice, length - 1), node_number(0)));
	return slice;
}

struct value value_calculate(const struct parser *parser, enum op op, struct value left,
			     struct value right)
{
	bool known;

	left = as_number(parser, left);
	right = as_number(parser, right);
	known = right.node->op == OP_NUMBER;
	if (known && !right.node->number && (op == OP_DIVIDE || op == OP_REMAINDER))
		mistake(parser, right.span, "this divides by zero");
	if (known && (uint64_t)right.node->number > 63 &&
	    (op == OP_SHIFT_LEFT || op == OP_SHIFT_RIGHT))
		mistake(parser, right.span, "this is out of range: a shift is by 0 to 63 bits");
	return number_value(node_binary(op, left.node, right.node),
			    node_both(left.present, right.present), both_spans(left, right));
}

/* @slack lets an ordering name the number just outside, as in `x < 256`. */
void check_range(const struct parser *parser, struct value value, struct value constant, int slack)
{
	int64_t number = constant.node->number;

	if (constant.node->op == OP_NUMBER && ((number < value.min && number + slack < value.min) ||
					       (number > value.max && number - slack > value.max)))
		mistake(parser, constant.span,
			"%.*s is out of range: %.*s is %" PRId64 " to %" PRId64 " (0x%" PRIx64 ")",
			SHOW(constant), SHOW(value), value.min, value.max, value.max);
}

static struct node *compare_numbers(const struct parser *parser, enum op op, struct value left,
				    struct value right)
{
	int slack = op != OP_EQ && op != OP_NE;

	left = as_number(parser, left);
	right = as_number(parser, right);
	check_range(parser, left, right, slack);
	check_range(parser, right, left, slack);
	return node_both(node_both(left.present, right.present),
			 node_binary(op, left.node, right.node));
}

static struct node *text_test(const struct parser *parser, enum op op, struct value text,
			      struct value literal)
{
	if (literal.bytes.size >= text.field->size ||
	    memchr(literal.bytes.data, 0, literal.bytes.size))
		mistake(parser, literal.span,
			"this is out of range: %s is at most %u bytes, none of them 0",
			text.field->name, text.field->size - 1);
	return node_new((struct node){ op, .field = text.field, .bytes = literal.bytes });
}

/* @other is a literal or a slice. @at is an offset in @slice. */
static struct node *bytes_equal(struct value slice, int64_t at, struct value other, size_t size)
{
	struct node *tests[RULES_MAX_BYTES];

	for (size_t i = 0; i < size; i++)
		tests[i] = node_binary(OP_EQ, byte_of(slice, at + (int64_t)i),
				       other.type == VALUE_SLICE ?
					       byte_of(other, (int64_t)i) :
					       node_number(other.bytes.data[i]));
	return node_join(OP_AND, tests, size);
}

static struct node *slice_equals(const struct parser *parser, struct value slice,
				 struct value other)
{
	int64_t size = other.type == VALUE_SLICE ? other.length : (int64_t)other.bytes.size;

	if (size < 0 || (slice.length >= 0 && slice.length != size))
		mistake(parser, both_spans(slice, other),
			"%.*s and %.*s differ in length; a slice is [offset:length]", SHOW(slice),
			SHOW(other));
	return node_both(slice.length < 0 ?
				 node_binary(OP_EQ, payload_length(slice), node_number(size)) :
				 NULL,
			 bytes_equal(slice, 0, other, size));
}

static bool is_sequence(struct value value)
{
	return value.type >= VALUE_LITERAL;
}

struct node *compare(const struct parser *parser, enum op op, struct value left, struct value right)
{
	struct node *equal;

	if (!is_sequence(left) || !is_sequence(right) ||
	    (op != OP_EQ && op != OP_NE && left.type != VALUE_TEXT))
		return compare_numbers(parser, op, left, right);
	if (op != OP_EQ && op != OP_NE)
		mistake(parser, both_spans(left, right),
			"text has no order; use ==, != or contains");
	if (left.type < right.type ||
	    (left.type == right.type && right.length < 0 && left.length >= 0))
		return compare(parser, op, right, left);

	if (left.type == VALUE_TEXT && right.type == VALUE_TEXT)
		equal = node_new((struct node){ OP_TEXT_SAME, left.node, right.node });
	else if (left.type == VALUE_TEXT)
		equal = text_test(parser, OP_TEXT_IS, left, right);
	else if (left.type == VALUE_SLICE && right.type != VALUE_TEXT)
		equal = slice_equals(parser, left, right);
	else
		mistake(parser, both_spans(left, right),
			"cannot compare %s with %s; compare a field with a constant",
			type_name(left), type_name(right));
	return node_both(node_both(left.present, right.present),
			 op == OP_EQ ? equal : node_not(equal));
}

struct node *contains(const struct parser *parser, struct value whole, struct value part)
{
	struct node *found, *places[RULES_MAX_BYTES];
	size_t count = 0;

	if (whole.type != VALUE_TEXT && whole.type != VALUE_SLICE)
		mistake(parser, whole.span, "%.*s is %s; only text and bytes contain anything%s",
			SHOW(whole), type_name(whole),
			whole.type == VALUE_LIST ? ", so write `any ... in {...}`" : "");
	if (part.type == VALUE_NUMBER && part.node->op == OP_NUMBER &&
	    (uint64_t)part.node->number <= UINT8_MAX)
		part.bytes =
			(struct bytes){ memset(need(calloc(1, 2)), (int)part.node->number, 1), 1 };
	if (!part.bytes.size)
		mistake(parser, part.span,
			"contains takes a string, a byte string or one byte, and not an empty one");

	if (whole.type == VALUE_TEXT) {
		found = text_test(parser, OP_TEXT_HAS, whole, part);
	} else if (whole.field->type == FIELD_PAYLOAD && part.bytes.size > LBM_MAX_NEEDLE) {
		mistake(parser, part.span,
			"this is longer than the %d bytes that contains can look for",
			LBM_MAX_NEEDLE);
	} else if (whole.field->type == FIELD_PAYLOAD) {
		struct node *end = whole.length < 0 ? payload_length(whole) :
						      node_binary(OP_ADD, whole.node,
								  node_number(whole.length));

		found = node_new(
			(struct node){ OP_PAYLOAD_HAS, whole.node, end, .bytes = part.bytes });
	} else {
		for (; count + part.bytes.size <= (size_t)whole.length; count++)
			places[count] = bytes_equal(whole, (int64_t)count, part, part.bytes.size);
		found = node_join(OP_OR, places, count);
	}
	return node_both(whole.present, found);
}
