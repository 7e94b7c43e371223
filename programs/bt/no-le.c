// SPDX-License-Identifier: GPL-2.0
/*
 * bt/no-le: no Low Energy advertising or connection, and no LE event or data
 * reaches the stack. Classic Bluetooth goes on.
 *
 * The controller may still scan, because a refusal would fail Classic discovery
 * with it; what it hears is dropped. A link from before stays up, but silent.
 */
#include "codes.h"

LBM_FILTER(bt, bt_no_le_commands, LBM_TX | LBM_BT_COMMAND)
{
	switch (ctx->hci.command.opcode) {
	case LE_SET_ADVERTISING_ENABLE:
	case LE_SET_EXTENDED_ADVERTISING_ENABLE:
	case LE_SET_PERIODIC_ADVERTISING_ENABLE:
		return ctx->data[COMMAND_PARAMETERS] ? lbm_drop("LE advertising") : LBM_ALLOW;
	case LE_CREATE_CONNECTION:
	case LE_EXTENDED_CREATE_CONNECTION:
	case LE_EXTENDED_CREATE_CONNECTION_V2:
	case LE_PERIODIC_CREATE_SYNC:
	case LE_CREATE_BIG:
	case LE_BIG_CREATE_SYNC:
		return lbm_drop("LE connection");
	default:
		return LBM_ALLOW;
	}
}

LBM_FILTER(bt, bt_no_le_events, LBM_RX | LBM_BT_EVENT)
{
	return ctx->hci.event.evt == LE_META ? lbm_drop("LE event") : LBM_ALLOW;
}

LBM_FILTER(bt, bt_no_le_data, LBM_BT_ACL | LBM_BT_ISO)
{
	if (ctx->hci.type == LBM_BT_ISO_PACKET || ctx->hci.conn.type == LBM_BT_LE_LINK)
		return lbm_drop("LE data");
	return LBM_ALLOW;
}
