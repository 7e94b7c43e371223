// SPDX-License-Identifier: GPL-2.0
/*
 * usb/devices: the interfaces that the rules in /etc/lbm/devices.d drop get no
 * driver. `lbm load` turns those rules into this filter's tables.
 *
 * A device says who it is, and can copy the identity of one that is allowed. The
 * USB core has parsed its descriptors by then, which usb/wellformed guards.
 */
#include <lbm_helpers.h>

#include "../../sdk/rules/steps.h"

#define TEXT_WORDS (STEP_TEXT_SIZE / sizeof(__u64))
#define SHORT_TEXT_WORDS 6 /* a hash */

LBM_TABLE(struct step, steps);
LBM_TABLE(__u64, texts);
LBM_TABLE(char, names);

/* Not on the stack, where the verifier would follow each value. */
struct machine {
	__s64 slots[STEP_SLOTS + 1];
	__u64 text[TEXT_WORDS];
	__u16 offsets[256];
	__u32 next;
};

static __always_inline __s64 read_field(const struct step *step, __u32 offset)
{
	__u64 word = 0;
	__u32 shift = 64 - 8 * step->size;

	/* Little-endian or not, only the size's own type is right. */
	if (step->size == 1) {
		__u8 value;

		lbm_copy_field(offset, &value, sizeof(value));
		word = value;
	} else if (step->size == 2) {
		__u16 value;

		lbm_copy_field(offset, &value, sizeof(value));
		word = value;
	} else if (step->size == 4) {
		__u32 value;

		lbm_copy_field(offset, &value, sizeof(value));
		word = value;
	} else {
		lbm_copy_field(offset, &word, sizeof(word));
	}
	return step->is_signed ? (__s64)(word << shift) >> shift : (__s64)word;
}

static __always_inline void fetch_text(struct machine *machine, const struct step *step)
{
	const __u64 *words = lbm_rows(texts, step->at, TEXT_WORDS);

	if (!words)
		return;
	__builtin_memcpy(machine->text, words, SHORT_TEXT_WORDS * sizeof(__u64));
	if (step->high >= (__s64)(SHORT_TEXT_WORDS * sizeof(__u64)))
		__builtin_memcpy(machine->text, words, sizeof(machine->text));
}

/* Whether to take the way inside. */
static __always_inline bool run(struct machine *machine, const struct step *step)
{
	__u32 offset = machine->offsets[step->field];
	__u64 size = step->high;
	__s64 *slot = &machine->slots[step->slot];

	switch (step->op) {
	case OP_NUMBER:
		*slot = step->size ? *slot : step->low;
		break;
	case OP_FIELD:
		*slot = read_field(step, offset + step->at);
		break;
	case OP_TEXT_SAME:
		barrier_var(size);
		if (size > sizeof(machine->text))
			return false;
		if (size)
			lbm_copy_field(machine->offsets[(__u8)step->at], machine->text, size);
		return lbm_match_field(offset, step->size, machine->text, sizeof(machine->text),
				       true);
	case OP_TEXT_IS:
	case OP_TEXT_HAS:
		fetch_text(machine, step);
		return lbm_match_field(offset, step->size, machine->text, sizeof(machine->text),
				       step->op == OP_TEXT_IS);
	case OP_ANY:
		size = step->size / sizeof(__u32);
		return lbm_search_field(offset, (__u64)*slot < size ? (__u64)*slot : size,
					step->low, step->high);
	default:
		*slot = rules_calculate(step->op, slot[0], slot[1]);
	}
	return *slot >= step->low && *slot <= step->high;
}

LBM_FILTER(usb, usb_devices, LBM_BIND)
{
	struct machine *machine = lbm_state(ctx, struct machine);
	__u16 *offset;
	__u32 round;

	if (!machine)
		return LBM_DROP;
	offset = machine->offsets;
#define NOTE_OFFSET(member) *offset++ = LBM_OFFSET(ctx, member);
	lbm_usb_fields(NOTE_OFFSET);
	machine->next = lbm_size_of_steps / sizeof(struct step) - 1;

	lbm_for(round, 0, LBM_MAX_STEPS) {
		const struct step *step = lbm_row(steps, machine->next);

		if (!step)
			break;
		if (step->op >= STEP_ALLOW) {
			lbm_pick_reason(names, step->at);
			return step->op == STEP_DROP;
		}
		machine->next = run(machine, step) ? step->inside : step->outside;
	}
	return lbm_drop("the table of rules is damaged");
}
