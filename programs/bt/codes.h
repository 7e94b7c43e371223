/* SPDX-License-Identifier: GPL-2.0 */
/* The HCI codes that the policy packs share: Core Specification 5.4, volume 4 part E. */
#pragma once

#include <lbm_helpers.h>

/* Where parameters start in a payload. */
#define COMMAND_PARAMETERS 3
#define EVENT_PARAMETERS 2

enum {
	CREATE_CONNECTION = 0x0405,
	ACCEPT_CONNECTION = 0x0409,
	REMOTE_NAME_REQUEST = 0x0419,
	WRITE_SCAN_ENABLE = 0x0c1a,
	LE_SET_ADVERTISING_DATA = 0x2008,
	LE_SET_SCAN_RESPONSE = 0x2009,
	LE_SET_ADVERTISING_ENABLE = 0x200a,
	LE_CREATE_CONNECTION = 0x200d,
	LE_SET_EXTENDED_ADVERTISING_DATA = 0x2037,
	LE_SET_EXTENDED_SCAN_RESPONSE = 0x2038,
	LE_SET_EXTENDED_ADVERTISING_ENABLE = 0x2039,
	LE_SET_PERIODIC_ADVERTISING_ENABLE = 0x2040,
	LE_EXTENDED_CREATE_CONNECTION = 0x2043,
	LE_PERIODIC_CREATE_SYNC = 0x2044,
	LE_CREATE_BIG = 0x2068,
	LE_BIG_CREATE_SYNC = 0x206b,
	LE_EXTENDED_CREATE_CONNECTION_V2 = 0x2085,
};

enum {
	INQUIRY_RESULT = 0x02,
	CONNECTION_COMPLETE = 0x03,
	CONNECTION_REQUEST = 0x04,
	DISCONNECTION_COMPLETE = 0x05,
	INQUIRY_RESULT_WITH_RSSI = 0x22,
	SYNCHRONOUS_CONNECTION_COMPLETE = 0x2c,
	EXTENDED_INQUIRY_RESULT = 0x2f,
	LE_META = 0x3e,
};

enum {
	LE_CONNECTION_COMPLETE = 0x01,
	LE_ENHANCED_CONNECTION_COMPLETE = 0x0a,
	LE_ENHANCED_CONNECTION_COMPLETE_V2 = 0x29,
};

static __always_inline bool is_classic_connection(const struct __lbm_bt *ctx)
{
	return (ctx->hci.event.evt == CONNECTION_COMPLETE ||
		ctx->hci.event.evt == SYNCHRONOUS_CONNECTION_COMPLETE) &&
	       !ctx->data[EVENT_PARAMETERS];
}

static __always_inline bool is_le_connection(const struct __lbm_bt *ctx)
{
	__u8 subevent = ctx->hci.event.subevent;

	return (subevent == LE_CONNECTION_COMPLETE || subevent == LE_ENHANCED_CONNECTION_COMPLETE ||
		subevent == LE_ENHANCED_CONNECTION_COMPLETE_V2) &&
	       !ctx->data[EVENT_PARAMETERS + 1];
}
