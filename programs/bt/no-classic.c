// SPDX-License-Identifier: GPL-2.0
/*
 * bt/no-classic: no Classic (BR/EDR) connection, and no Classic data or inquiry
 * result reaches the stack. Low Energy goes on.
 *
 * The controller may still inquire and scan, because a refusal would fail LE
 * discovery and advertising with it; bt/invisible stops its answers to inquiries.
 * A link from before stays up, but silent.
 */
#include "codes.h"

LBM_FILTER(bt, bt_no_classic_commands, LBM_TX | LBM_BT_COMMAND)
{
	__u16 opcode = ctx->hci.command.opcode;

	if (opcode == CREATE_CONNECTION || opcode == ACCEPT_CONNECTION ||
	    opcode == REMOTE_NAME_REQUEST)
		return lbm_drop("Classic connection");
	return LBM_ALLOW;
}

LBM_FILTER(bt, bt_no_classic_events, LBM_RX | LBM_BT_EVENT)
{
	__u8 event = ctx->hci.event.evt;

	if (event == CONNECTION_REQUEST || is_classic_connection(ctx))
		return lbm_drop("Classic connection");
	if (event == INQUIRY_RESULT || event == INQUIRY_RESULT_WITH_RSSI ||
	    event == EXTENDED_INQUIRY_RESULT)
		return lbm_drop("Classic inquiry result");
	return LBM_ALLOW;
}

LBM_FILTER(bt, bt_no_classic_data, LBM_BT_ACL | LBM_BT_SCO)
{
	if (ctx->hci.type == LBM_BT_SCO_PACKET || ctx->hci.conn.type == LBM_BT_ACL_LINK)
		return lbm_drop("Classic data");
	return LBM_ALLOW;
}
