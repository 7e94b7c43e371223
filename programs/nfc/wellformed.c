// SPDX-License-Identifier: GPL-2.0
/*
 * nfc/wellformed: an NCI packet must hold what its header declares, a response
 * or notification what its own counts and lengths declare, and an HCI message
 * only pipes that can exist.
 *
 * It does not judge proprietary messages or what a tag says. It knows the NCI
 * version and the HCI connections only if it saw the controller start: until
 * then it takes either version's layout, and no connection for HCI.
 */
#include <lbm_helpers.h>

#include "wellformed/hci.h"
#include "wellformed/notifications.h"
#include "wellformed/responses.h"

static problem check_header(const struct __lbm_nfc *ctx)
{
	__u8 type = ctx->nci.mt;

	REQUIRE(ctx->nci.len >= LBM_NFC_HEADER_SIZE, "packet is shorter than its header");
	REQUIRE(ctx->nci.plen <= ctx->data_length, "payload is shorter than its header declares");
	REQUIRE(type < LBM_NFC_KIND_INVALID, "message type is reserved");
	REQUIRE(type == LBM_NFC_KIND_DATA ||
			(type == LBM_NFC_KIND_COMMAND) == (ctx->direction == LBM_TX),
		"message type goes the wrong way");
	return NULL;
}

static problem check_message(const struct __lbm_nfc *ctx, struct memory *memory)
{
	switch (ctx->nci.mt) {
	case LBM_NFC_KIND_DATA:
		return is_hci(ctx, memory) ? check_hci(ctx, memory) : NULL;
	case LBM_NFC_KIND_COMMAND:
		if (lbm_nfc_opcode(ctx) == CORE_CONN_CREATE)
			memory->creating_hci = asks_for_hci(ctx);
		return NULL;
	case LBM_NFC_KIND_RESPONSE:
		return check_response(ctx, memory);
	default:
		return check_notification(ctx, memory);
	}
}

LBM_FILTER(nfc, nfc_wellformed, LBM_ALL)
{
	struct memory *memory = lbm_state(ctx, struct memory);
	problem found;

	if (!memory)
		return LBM_DROP;
	found = check_header(ctx) ?: check_message(ctx, memory);
	return found ? lbm_drop(found) : LBM_ALLOW;
}
