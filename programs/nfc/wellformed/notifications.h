/* SPDX-License-Identifier: GPL-2.0 */
#pragma once

#include "targets.h"

enum { RESET_BY_POWER = 1, RESET_BY_COMMAND = 2 };

#define RESET_SIZE_THAT_LINUX_READS 9

static __always_inline problem short_unless(bool fits)
{
	return fits ? NULL : SHORT_NOTIFICATION;
}

/* These two triggers are NCI 2's. After an error, vendors put what they like behind 2 bytes. */
static problem check_reset(const struct __lbm_nfc *ctx, struct memory *memory)
{
	__u8 trigger = lbm_u8(ctx, 0);
	bool orderly = trigger == RESET_BY_POWER || trigger == RESET_BY_COMMAND;

	REQUIRE(ctx->nci.plen >= (orderly ? after_field(ctx, 4) : 2), SHORT_NOTIFICATION);
	if (orderly || ctx->data_length >= RESET_SIZE_THAT_LINUX_READS)
		memory->version = version_of(lbm_u8(ctx, 2));
	return NULL;
}

static bool holds_polling_responses(const struct __lbm_nfc *ctx)
{
	struct lbm_nfc_tlv response = { .offset = 2 };
	__u32 i;

	if (lbm_u8(ctx, 0) != STATUS_OK)
		return true;
	lbm_for(i, 0, lbm_u8(ctx, 1)) {
		/* They have a length and no type, so the byte before stands for one. */
		response.offset--;
		if (!lbm_nfc_next_tlv(&response))
			return false;
	}
	return response.offset + response.length <= ctx->nci.plen;
}

/* Those that only drivers and other stacks read. */
static bool holds_unsegmented(const struct __lbm_nfc *ctx)
{
	switch (lbm_nfc_opcode(ctx)) {
	case RF_FIELD_INFO:
	case NFCEE_MODE_SET:
		return ctx->nci.plen >= 1;
	case NFCEE_STATUS:
		return ctx->nci.plen >= 2;
	case RF_GET_LISTEN_MODE_ROUTING:
		return holds_tlvs(ctx, 1);
	case RF_T3T_POLLING:
		return holds_polling_responses(ctx);
	case RF_NFCEE_ACTION:
		return ctx->nci.plen >= after_field(ctx, 2);
	case RF_NFCEE_DISCOVERY_REQ:
		return holds_tlvs(ctx, 0);
	default:
		return true;
	}
}

/* Linux does not join segments, so each of a message that it reads must stand alone. */
static problem check_notification(const struct __lbm_nfc *ctx, struct memory *memory)
{
	bool segmented = memory->in_notification || ctx->nci.pbf;

	memory->in_notification = ctx->nci.pbf;
	switch (lbm_nfc_opcode(ctx)) {
	case CORE_RESET:
		return check_reset(ctx, memory);
	case CORE_CONN_CREDITS:
		return short_unless(ctx->nci.plen >= 1 + 2 * lbm_u8(ctx, 0));
	case CORE_GENERIC_ERROR:
		return short_unless(ctx->nci.plen >= 1);
	case CORE_INTERFACE_ERROR:
	case RF_DEACTIVATE:
		return short_unless(ctx->nci.plen >= 2);
	case RF_DISCOVER:
		return check_discovered(ctx);
	case RF_INTF_ACTIVATED:
		return check_activated(ctx);
	case NFCEE_DISCOVER:
		return short_unless(holds_tlvs(ctx, after_field(ctx, 2)));
	default:
		return short_unless(segmented || holds_unsegmented(ctx));
	}
}
