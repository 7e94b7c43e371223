/* SPDX-License-Identifier: GPL-2.0 */
/* The operations of a rule. The pack usb/devices compiles this too. */
#ifndef LBM_RULES_OPERATORS_H
#define LBM_RULES_OPERATORS_H

#include <lbm/rules.h>

/*
 * Every value is a signed 64-bit number that wraps; a condition is 0 or 1. No
 * field is absent here: the parser has put its presence in front, under OP_AND.
 */
enum op {
	OP_NUMBER, /* number */
	OP_FIELD, /* field */
	OP_ELEMENT, /* field[number]: an unsigned byte, or a list's value */
	OP_PAYLOAD, /* the payload's byte at left; 0 outside it */
	OP_TEXT_IS, /* field, bytes */
	OP_TEXT_SAME, /* left and right are OP_FIELD */
	OP_TEXT_HAS, /* field, bytes */
	OP_PAYLOAD_HAS, /* bytes lie in the payload, from offset left and before offset right */
	OP_ANY, /* a value of the list field is from left to right, which are OP_NUMBER */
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

/* What an operator from OP_EQ on gives for two numbers. */
LBM_RULES_INLINE __s64 rules_calculate(enum op op, __s64 left, __s64 right)
{
	__u64 a = left, b = right;

	switch (op) {
	case OP_EQ:
		return left == right;
	case OP_NE:
		return left != right;
	case OP_LT:
		return left < right;
	case OP_LE:
		return left <= right;
	case OP_GT:
		return left > right;
	case OP_GE:
		return left >= right;
	case OP_BIT_OR:
		return left | right;
	case OP_BIT_XOR:
		return left ^ right;
	case OP_BIT_AND:
		return left & right;
	case OP_SHIFT_LEFT:
		return (__s64)(a << (b & 63));
	case OP_SHIFT_RIGHT:
		return left >> (b & 63);
	case OP_ADD:
		return (__s64)(a + b);
	case OP_SUBTRACT:
		return (__s64)(a - b);
	case OP_MULTIPLY:
		return (__s64)(a * b);
	case OP_DIVIDE:
		return lbm_rules_divide(left, right);
	default:
		return lbm_rules_remainder(left, right);
	}
}

#endif
