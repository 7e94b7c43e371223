/* SPDX-License-Identifier: GPL-2.0 */
/* Bulk-Only Transport 1.0: a command's wrapper, its data, and its status's wrapper, in turn. */
#pragma once

#include "scsi.h"

#define COMMAND_SIGNATURE 0x55534243 /* "USBC" */
#define STATUS_SIGNATURE 0x55534253 /* "USBS" */
#define STATUS_SIZE 13

enum {
	WRAPPER_DATA_LENGTH = 8,
	WRAPPER_FLAGS = 12,
	WRAPPER_LUN = 13,
	WRAPPER_CDB_LENGTH = 14,
	WRAPPER_CDB = 15,
	WRAPPER_SIZE = 31,
};

/* usb-storage pads it for some devices. */
static bool is_wrapper(const struct __lbm_usb *ctx)
{
	return (ctx->data_length == WRAPPER_SIZE ||
		(ctx->data_length == WRAPPER_SIZE + 1 && !ctx->data[WRAPPER_SIZE])) &&
	       lbm_be32(ctx, 0) == COMMAND_SIGNATURE && ctx->data[WRAPPER_CDB_LENGTH] &&
	       ctx->data[WRAPPER_CDB_LENGTH] <= CDB_SIZE;
}

/*
 * Data can look like a wrapper. So after a refused write nothing passes until the
 * device answers, and likewise while it may be amid a write from before our time.
 */
static problem check_wrapper(const struct __lbm_usb *ctx, struct port *port)
{
	__u8 opcode = ctx->data[WRAPPER_CDB], lun = ctx->data[WRAPPER_LUN];
	bool has_data = lbm_le32(ctx, WRAPPER_DATA_LENGTH);
	bool sends_data = has_data && ctx->data[WRAPPER_FLAGS] != USB_DIR_IN;

	REQUIRE(is_wrapper(ctx) && !port->must_answer, "data for a storage device");
	port->must_answer = sends_data || !port->in_step;
	port->current.lun = lun;
	if (!sends_data && only_reads(opcode, ctx->data[WRAPPER_CDB + 1], is_optical(port, lun))) {
		bool asks_why = port->refused && opcode == REQUEST_SENSE;

		port->current.reply = asks_why ? REPLY_REFUSAL : reply_to(ctx, opcode);
		port->refused = false;
		return NULL;
	}
	refuse_command(ctx, WRAPPER_CDB);
	if (sends_data)
		zero_bytes(ctx, WRAPPER_DATA_LENGTH, sizeof(__u32));
	port->current.reply = REPLY_AS_IT_IS;
	port->refused = true;
	return NULL;
}

/* In place of the data, a device may stall, send nothing, or go on to the status. */
static void watch_bulk_reply(const struct __lbm_usb *ctx, struct port *port)
{
	if (ctx->data_length) {
		port->in_step = true;
		port->must_answer = false;
	}
	if (ctx->data_length == STATUS_SIZE && lbm_be32(ctx, 0) == STATUS_SIGNATURE)
		port->current.reply = REPLY_AS_IT_IS;
	watch_data(ctx, port, &port->current);
}
