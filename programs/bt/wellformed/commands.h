/* SPDX-License-Identifier: GPL-2.0 */
/* HCI commands, and their replies in Command Complete events. */
#pragma once

#include "opcodes.h"

#define REPLY (EVENT_PARAMETERS + 3)
#define NO_OPERATION 0x0000
#define LE_READ_BUFFER_SIZE 0x2002
#define LE_READ_BUFFER_SIZE_V2 0x2060
#define MIN_LE_BUFFER 27

static __always_inline problem check_command(const struct __lbm_bt *ctx)
{
	const struct exchange *exchange = exchange_of(ctx->hci.command.opcode);

	REQUIRE(ctx->hci.len >= COMMAND_PARAMETERS, "command has no whole header");
	REQUIRE(ctx->hci.len == COMMAND_PARAMETERS + (__u32)ctx->hci.command.plen,
		"command is not as long as it claims");
	REQUIRE(!exchange || holds(ctx, COMMAND_PARAMETERS, exchange->command),
		"command is too short for its opcode");
	return NULL;
}

/* CVE-2024-36968. A length of 0 means that LE shares the classic buffers. */
static __always_inline problem check_le_buffer(const struct __lbm_bt *ctx)
{
	__u16 length = lbm_le16(ctx, REPLY + 1);

	REQUIRE(!length || length >= MIN_LE_BUFFER, "LE buffer length is below 27");
	return NULL;
}

static __always_inline problem check_reply(const struct __lbm_bt *ctx)
{
	__u16 opcode = ctx->hci.event.opcode;
	const struct exchange *exchange = exchange_of(opcode);

	if (opcode == NO_OPERATION)
		return NULL;
	REQUIRE(lbm_has(ctx, REPLY, 1), "reply has no status"); /* CVE-2025-40301 */
	/* A controller that fails a command, or does not know it, may stop there. */
	if (ctx->hci.event.status || !exchange)
		return NULL;
	REQUIRE(holds(ctx, REPLY, exchange->reply), "reply is too short for its command");
	if (opcode == LE_READ_BUFFER_SIZE || opcode == LE_READ_BUFFER_SIZE_V2)
		return check_le_buffer(ctx);
	return NULL;
}
