/* SPDX-License-Identifier: GPL-2.0 */
#pragma once

#include "common.h"

#define SHORT_RESPONSE "response is too short for its layout"

/* NCI 1 lists its interfaces after 5 bytes and ends with 11. NCI 2 ends with a list after 13. */
static problem check_init(const struct __lbm_nfc *ctx, enum version version)
{
	if (version != VERSION_2 && after_field(ctx, 5) + 11 <= ctx->nci.plen)
		return NULL;
	REQUIRE(version != VERSION_1 && holds_tlvs(ctx, 13), SHORT_RESPONSE);
	return NULL;
}

static problem check_connection(const struct __lbm_nfc *ctx, struct memory *memory)
{
	__u16 bit = 1 << (lbm_u8(ctx, 3) & 0x0f);

	REQUIRE(ctx->nci.plen >= 4, SHORT_RESPONSE);
	REQUIRE(lbm_u8(ctx, 1), "connection's packets can hold nothing");
	memory->hci_connections &= ~bit;
	memory->hci_connections |= memory->creating_hci ? bit : 0;
	return NULL;
}

static problem check_response(const struct __lbm_nfc *ctx, struct memory *memory)
{
	if (ctx->nci.gid > NCI_GID_NFCEE)
		return NULL;
	REQUIRE(ctx->nci.plen, "response has no status");
	if (lbm_u8(ctx, 0) != STATUS_OK)
		return NULL;
	switch (lbm_nfc_opcode(ctx)) {
	case CORE_RESET:
		/* NCI 2 sends only the status. Linux goes by the packet's real size. */
		if (ctx->data_length == 1)
			return NULL;
		REQUIRE(ctx->nci.plen >= 3, SHORT_RESPONSE);
		memory->version = version_of(lbm_u8(ctx, 1));
		return NULL;
	case CORE_INIT:
		return check_init(ctx, memory->version);
	case CORE_CONN_CREATE:
		return check_connection(ctx, memory);
	case NFCEE_DISCOVER:
		return ctx->nci.plen >= 2 ? NULL : SHORT_RESPONSE;
	default:
		return NULL;
	}
}
