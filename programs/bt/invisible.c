// SPDX-License-Identifier: GPL-2.0
/*
 * bt/invisible: the controller answers no inquiry, and advertises nothing that
 * calls itself discoverable, whether bluetoothd, an ioctl, a raw socket or a
 * user channel asks. Peers that know our address can still connect.
 *
 * It does not undo what was set before it was loaded, so power the controller
 * off and on. It cannot read vendors' own advertising commands, and it
 * trusts that the controller took each fragment of advertising data it was sent.
 */
#include "codes.h"

#define INQUIRY_SCAN 0x01
#define AD_FLAGS 0x01
#define DISCOVERABLE 0x03 /* limited or general */
#define FIRST_FRAGMENT 0x01 /* in an operation; a complete one has it too */
#define UNCHANGED_DATA 0x04

/* Extended data comes in fragments, which may part anywhere. */
struct place {
	__u8 left; /* bytes of the current element */
	enum { TYPE, FLAGS, OTHER_VALUE } __attribute__((packed)) next;
};

struct memory {
	struct place sets[2][256]; /* data and scan response, by handle */
	struct place scratch;
};

static __noinline bool is_discoverable_flag(struct place *place, __u8 byte)
{
	bool found = place->left && place->next == FLAGS && (byte & DISCOVERABLE);

	if (!place->left) {
		*place = (struct place){ byte, TYPE };
		return false;
	}
	place->next = place->next == TYPE && byte == AD_FLAGS ? FLAGS : OTHER_VALUE;
	place->left--;
	return found;
}

/* The data's length is at @at, and it follows. */
static __noinline bool says_discoverable(const struct __lbm_bt *ctx, struct place *place, __u32 at)
{
	__u32 i;

	lbm_for(i, at + 1, at + 1 + lbm_u8(ctx, at))
		if (is_discoverable_flag(place, lbm_u8(ctx, i)))
			return true;
	return false;
}

static __always_inline bool fragment_says_discoverable(const struct __lbm_bt *ctx,
						       struct memory *memory)
{
	bool is_response = ctx->hci.command.opcode == LE_SET_EXTENDED_SCAN_RESPONSE;
	struct place *set = &memory->sets[is_response][ctx->data[COMMAND_PARAMETERS]];
	__u8 operation = ctx->data[COMMAND_PARAMETERS + 1];

	if (operation >= UNCHANGED_DATA)
		return operation > UNCHANGED_DATA;
	memory->scratch = operation & FIRST_FRAGMENT ? (struct place){} : *set;
	if (says_discoverable(ctx, &memory->scratch, COMMAND_PARAMETERS + 3))
		return true;
	/* Only what the controller gets moves us on. */
	*set = memory->scratch;
	return false;
}

LBM_FILTER(bt, bt_invisible, LBM_TX | LBM_BT_COMMAND)
{
	__u16 opcode = ctx->hci.command.opcode;
	struct memory *memory;
	bool found;

	if (opcode == WRITE_SCAN_ENABLE)
		return ctx->data[COMMAND_PARAMETERS] & INQUIRY_SCAN ? lbm_drop("inquiry scan") :
								      LBM_ALLOW;
	if (opcode != LE_SET_ADVERTISING_DATA && opcode != LE_SET_SCAN_RESPONSE &&
	    opcode != LE_SET_EXTENDED_ADVERTISING_DATA && opcode != LE_SET_EXTENDED_SCAN_RESPONSE)
		return LBM_ALLOW;

	memory = lbm_state(ctx, struct memory);
	if (!memory)
		return LBM_DROP;
	memory->scratch = (struct place){};
	if (opcode <= LE_SET_SCAN_RESPONSE)
		found = says_discoverable(ctx, &memory->scratch, COMMAND_PARAMETERS);
	else
		found = fragment_says_discoverable(ctx, memory);
	return found ? lbm_drop("discoverable advertising") : LBM_ALLOW;
}
