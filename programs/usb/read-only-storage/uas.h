/* SPDX-License-Identifier: GPL-2.0 */
/*
 * USB Attached SCSI. Commands are queued by tag. At SuperSpeed the tag is also the
 * stream of their data and status; below it, READ READY says whose data is next.
 */
#pragma once

#include "scsi.h"

#define PROTOCOL_UAS 0x62

enum { UNIT_COMMAND = 1, UNIT_SENSE = 3, UNIT_TASK = 5, UNIT_READ_READY = 6 };

enum {
	UNIT_TAG = 2,
	READ_READY_SIZE = 4,
	COMMAND_EXTRA_LENGTH = 6,
	COMMAND_LUN = 8,
	COMMAND_CDB = 16,
	COMMAND_SIZE = 32,
	TASK_SIZE = 16,
	SENSE_LENGTH = 14,
	SENSE_DATA = 16,
};

static bool is_unit(const struct __lbm_usb *ctx, __u8 type, __u32 size)
{
	return ctx->data[0] == type && !ctx->data[1] && ctx->data_length == size;
}

/* Only the plainest form of address names a unit that we keep notes on. */
static __u8 lun_of(const struct __lbm_usb *ctx)
{
	bool plain = !ctx->data[COMMAND_LUN] && !lbm_le16(ctx, COMMAND_LUN + 2);

	return plain ? ctx->data[COMMAND_LUN + 1] : MAX_LUNS;
}

/* Without streams, data that looks like a command is taken only by a write, and none passes. */
static problem check_uas_unit(const struct __lbm_usb *ctx, struct device *device, struct port *port)
{
	__u8 opcode = ctx->data[COMMAND_CDB], lun = lun_of(ctx);
	__u16 tag = lbm_be16(ctx, UNIT_TAG);
	enum reply reply = REPLY_REFUSAL;

	REQUIRE(!ctx->stream_id, "data for a storage device");
	if (is_unit(ctx, UNIT_TASK, TASK_SIZE))
		return NULL;
	REQUIRE(is_unit(ctx, UNIT_COMMAND, COMMAND_SIZE) && !ctx->data[COMMAND_EXTRA_LENGTH],
		"data for a storage device");
	if (only_reads(opcode, ctx->data[COMMAND_CDB + 1], is_optical(port, lun)))
		reply = reply_to(ctx, opcode);
	else
		refuse_command(ctx, COMMAND_CDB);
	device->queued[tag % MAX_TAGS] = (struct command){ tag, ctx->bInterfaceNumber, lun, reply };
	if (port->current.tag == tag)
		port->current.reply = REPLY_AS_IT_IS;
	return NULL;
}

/* Pipes complete in any order, so a reply is known by its shape. Whole blocks are a file's. */
static void watch_uas_reply(const struct __lbm_usb *ctx, struct device *device, struct port *port)
{
	__u16 tag = ctx->stream_id ?: lbm_be16(ctx, UNIT_TAG);
	struct command *command = &device->queued[tag % MAX_TAGS];
	bool known = command->tag == tag && command->interface == ctx->bInterfaceNumber;
	bool refused = known && command->reply == REPLY_REFUSAL;

	if (!ctx->data_length || (!ctx->stream_id && !(ctx->data_length % BLOCK_SIZE)))
		return;
	if (ctx->data[0] == UNIT_SENSE && !ctx->data[1] && ctx->data_length >= SENSE_DATA &&
	    lbm_be16(ctx, UNIT_TAG) == tag) {
		if (refused && lbm_be16(ctx, SENSE_LENGTH))
			blame_protection(ctx, SENSE_DATA);
	} else if (ctx->stream_id) {
		if (known && !refused)
			watch_data(ctx, port, command);
	} else if (!is_unit(ctx, UNIT_READ_READY, READ_READY_SIZE)) {
		watch_data(ctx, port, &port->current);
	} else if (known && !refused && command->reply != REPLY_AS_IT_IS) {
		port->current = *command;
	}
}
