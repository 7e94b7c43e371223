/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Rules as data: what write_steps.c makes, and the pack usb/devices runs. Both
 * ship together, and nothing stores it.
 *
 * A step works out a number and keeps it in its slot. The next step is one of
 * two, by whether that number is in the step's range. Those always lie nearer
 * the table's start, so the last step is the first to run, and every run ends.
 */
#ifndef LBM_RULES_STEPS_H
#define LBM_RULES_STEPS_H

#include "operators.h"

#define STEP_SLOTS 256
#define STEP_TEXT_SIZE 384
/* Of the loop budget: a step spends one, and a helper that it calls another. */
#define STEPS_MAX_COST 120000

/*
 * With these operations:
 *   OP_NUMBER                 .low, or the slot's number if .size is not 0
 *   OP_FIELD                  .size bytes at .at in .field, perhaps .is_signed
 *   OP_TEXT_IS, OP_TEXT_HAS   .field, of .size bytes, against the .high bytes of text from word .at
 *   OP_TEXT_SAME              .field against the field .at, of .high bytes
 *   OP_ANY                    .field, with as many values as the slot says and .size holds
 *   from OP_EQ on             this slot's number with the next one's
 * The conditions among them go by their truth, and OP_ANY seeks the range.
 */
enum {
	STEP_ALLOW = OP_REMAINDER + 1, /* the name starts at .at */
	STEP_DROP,
};

struct step {
	__s64 low, high;
	__u32 inside, outside;
	__u32 at;
	__u16 size;
	__u8 op;
	__u8 field; /* its place in lbm_usb_fields() */
	__u8 slot;
	__u8 is_signed;
	__u8 zeros[6]; /* padding would differ between two tables of the same rules */
};

#endif
