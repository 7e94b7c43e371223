/* SPDX-License-Identifier: GPL-2.0 */
/* SCSI commands and their replies (SPC, SBC and MMC), whatever carries them. */
#pragma once

#include "device.h"

#define CDB_SIZE 16
#define BLOCK_SIZE 512
#define TYPE_OPTICAL 5
#define WRITE_PROTECT 0x80
#define KEY_DATA_PROTECT 7
#define CODE_WRITE_PROTECTED 0x27

enum opcode {
	TEST_UNIT_READY = 0x00,
	REZERO_UNIT = 0x01,
	REQUEST_SENSE = 0x03,
	READ_6 = 0x08,
	INQUIRY = 0x12,
	MODE_SENSE_6 = 0x1a,
	START_STOP_UNIT = 0x1b,
	RECEIVE_DIAGNOSTIC_RESULTS = 0x1c,
	SEND_DIAGNOSTIC = 0x1d,
	PREVENT_ALLOW_REMOVAL = 0x1e,
	RESERVED_OPCODE = 0x1f, /* in every command set, and not left to vendors */
	READ_FORMAT_CAPACITIES = 0x23,
	READ_CAPACITY_10 = 0x25,
	READ_10 = 0x28,
	SEEK_10 = 0x2b,
	VERIFY_10 = 0x2f,
	PREFETCH_10 = 0x34,
	SYNCHRONIZE_CACHE_10 = 0x35,
	READ_DEFECT_DATA_10 = 0x37,
	READ_SUBCHANNEL = 0x42,
	READ_TOC = 0x43,
	GET_CONFIGURATION = 0x46,
	GET_EVENT_STATUS = 0x4a,
	LOG_SENSE = 0x4d,
	READ_DISC_INFORMATION = 0x51,
	READ_TRACK_INFORMATION = 0x52,
	MODE_SENSE_10 = 0x5a,
	READ_BUFFER_CAPACITY = 0x5c,
	PERSISTENT_RESERVE_IN = 0x5e,
	READ_16 = 0x88,
	VERIFY_16 = 0x8f,
	PREFETCH_16 = 0x90,
	SYNCHRONIZE_CACHE_16 = 0x91,
	SERVICE_ACTION_IN = 0x9e,
	REPORT_LUNS = 0xa0,
	SECURITY_PROTOCOL_IN = 0xa2,
	MAINTENANCE_IN = 0xa3,
	REPORT_KEY = 0xa4,
	READ_12 = 0xa8,
	GET_PERFORMANCE = 0xac,
	READ_DISC_STRUCTURE = 0xad,
	VERIFY_12 = 0xaf,
	READ_DEFECT_DATA_12 = 0xb7,
	READ_CD_MSF = 0xb9,
	SET_CD_SPEED = 0xbb,
	MECHANISM_STATUS = 0xbd,
	READ_CD = 0xbe,
};

/* In a command's second byte. */
enum {
	SAVE_PARAMETERS = 0x01,
	COMPARES_WITH_DATA = 0x06,
	ACTION_MASK = 0x1f,
	REPORT_TARGET_PORT_GROUPS = 0x0a,
	REPORT_OPCODES = 0x0c,
	REPORT_TASK_FUNCTIONS = 0x0d,
	READ_CAPACITY_16 = 0x10,
	GET_LBA_STATUS = 0x12,
};

static bool is_optical(const struct port *port, __u8 lun)
{
	return lun < MAX_LUNS && port->optical >> lun & 1;
}

/* None of these takes data, so no data need ever pass. */
static __noinline bool only_reads(__u8 opcode, __u8 options, bool optical)
{
	__u8 action = options & ACTION_MASK;

	switch (opcode) {
	case TEST_UNIT_READY:
	case REZERO_UNIT:
	case REQUEST_SENSE:
	case INQUIRY:
	case MODE_SENSE_6:
	case MODE_SENSE_10:
	case START_STOP_UNIT:
	case PREVENT_ALLOW_REMOVAL:
	case RECEIVE_DIAGNOSTIC_RESULTS:
	case READ_FORMAT_CAPACITIES:
	case READ_CAPACITY_10:
	case READ_6:
	case READ_10:
	case READ_12:
	case READ_16:
	case SEEK_10:
	case PREFETCH_10:
	case PREFETCH_16:
	case SYNCHRONIZE_CACHE_10:
	case SYNCHRONIZE_CACHE_16:
	case READ_DEFECT_DATA_10:
	case READ_DEFECT_DATA_12:
	case PERSISTENT_RESERVE_IN:
	case REPORT_LUNS:
	case SECURITY_PROTOCOL_IN:
	case READ_TOC:
	case GET_CONFIGURATION:
	case GET_EVENT_STATUS:
	case READ_BUFFER_CAPACITY:
	case READ_DISC_STRUCTURE:
	case READ_CD:
		return true;
	case VERIFY_10:
	case VERIFY_12:
	case VERIFY_16:
		return !(options & COMPARES_WITH_DATA);
	case LOG_SENSE:
		return !(options & SAVE_PARAMETERS);
	case SERVICE_ACTION_IN:
		return action == READ_CAPACITY_16 || action == GET_LBA_STATUS;
	case MAINTENANCE_IN:
		return action == REPORT_TARGET_PORT_GROUPS || action == REPORT_OPCODES ||
		       action == REPORT_TASK_FUNCTIONS;
	/* To other devices these numbers mean UNMAP, XPWRITE, ERASE and the like. */
	case READ_SUBCHANNEL:
	case READ_DISC_INFORMATION:
	case READ_TRACK_INFORMATION:
	case REPORT_KEY:
	case GET_PERFORMANCE:
	case READ_CD_MSF:
	case SET_CD_SPEED:
	case MECHANISM_STATUS:
		return optical;
	default:
		return false;
	}
}

/* A usbfs program could pass off a file's bytes as the reply to an INQUIRY. */
static enum reply reply_to(const struct __lbm_usb *ctx, __u8 opcode)
{
	if (opcode == INQUIRY && !lbm_streq(ctx->driver, "usbfs"))
		return REPLY_IDENTITY;
	if (opcode == MODE_SENSE_6)
		return REPLY_MODE_6;
	return opcode == MODE_SENSE_10 ? REPLY_MODE_10 : REPLY_AS_IT_IS;
}

static void zero_bytes(const struct __lbm_usb *ctx, __u32 offset, __u32 size)
{
	for (__u32 i = 0; i < size; i++)
		lbm_usb_change(ctx, offset + i, 0xff, 0);
}

/* A drop would cost a reset. This way the device itself rejects the command. */
static void refuse_command(const struct __lbm_usb *ctx, __u32 offset)
{
	lbm_usb_change(ctx, offset, 0xff, RESERVED_OPCODE);
	zero_bytes(ctx, offset + 1, CDB_SIZE - 1);
}

/* On hearing of an invalid opcode, Linux would fall back to 6-byte reads and writes for good. */
static void blame_protection(const struct __lbm_usb *ctx, __u32 sense)
{
	bool fixed_format = !(lbm_u8(ctx, sense) & 2);
	__u32 key = sense + (fixed_format ? 2 : 1), code = sense + (fixed_format ? 12 : 2);

	if (!lbm_has(ctx, code, 2))
		return;
	lbm_usb_change(ctx, key, 0x0f, KEY_DATA_PROTECT);
	lbm_usb_change(ctx, code, 0xff, CODE_WRITE_PROTECTED);
	lbm_usb_change(ctx, code + 1, 0xff, 0);
}

/* The payload is the start of the data that @command asked for. */
static void watch_data(const struct __lbm_usb *ctx, struct port *port, struct command *command)
{
	__u32 flags = command->reply == REPLY_MODE_6 ? 2 : 3;
	__u16 unit = command->lun < MAX_LUNS ? 1 << command->lun : 0;

	switch (command->reply) {
	case REPLY_IDENTITY:
		if (ctx->data[0] == TYPE_OPTICAL)
			port->optical |= unit;
		else if (ctx->data_length)
			port->optical &= ~unit;
		break;
	case REPLY_MODE_6:
	case REPLY_MODE_10:
		/* An optical drive has no such bit. */
		if (lbm_has(ctx, flags, 1) && !(port->optical & unit))
			lbm_usb_change(ctx, flags, WRITE_PROTECT, WRITE_PROTECT);
		break;
	case REPLY_REFUSAL:
		blame_protection(ctx, 0);
		break;
	default:
		break;
	}
	command->reply = REPLY_AS_IT_IS;
}
