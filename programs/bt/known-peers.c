// SPDX-License-Identifier: GPL-2.0
/*
 * bt/known-peers: only the listed devices may connect or exchange data. List
 * your keyboard: with no list, nothing may. Discovery still shows everyone.
 *
 * An LE peer with a private address may connect, as only the stack can resolve
 * it, but has its data dropped unless it then proves to be a listed identity; so
 * pair it first. An address can be copied: this is no authentication.
 */
#include "codes.h"

#define MAX_PEERS 32
#define RANDOM_ADDRESS 1
#define USE_ACCEPT_LIST 1

LBM_PARAM(__u64[MAX_PEERS], peers, {}, "addresses that may connect, separated by commas");

static __noinline int judge(__u64 address)
{
	for (int i = 0; i < MAX_PEERS; i++)
		if (peers[i] && peers[i] == address)
			return LBM_ALLOW;
	return lbm_drop("unknown peer");
}

/* The address's type is at @at, and it follows. */
static __always_inline int judge_le(const struct __lbm_bt *ctx, __u32 at)
{
	__u64 address = lbm_bt_address(ctx, at + 1);
	bool resolvable = lbm_u8(ctx, at) == RANDOM_ADDRESS && address >> 46 == 1;

	return resolvable ? LBM_ALLOW : judge(address);
}

LBM_FILTER(bt, bt_known_peers_commands, LBM_TX | LBM_BT_COMMAND)
{
	switch (ctx->hci.command.opcode) {
	case CREATE_CONNECTION:
		return judge(lbm_bt_address(ctx, COMMAND_PARAMETERS));
	case LE_CREATE_CONNECTION:
		return ctx->data[COMMAND_PARAMETERS + 4] & USE_ACCEPT_LIST ?
			       LBM_ALLOW :
			       judge_le(ctx, COMMAND_PARAMETERS + 5);
	case LE_EXTENDED_CREATE_CONNECTION:
		return ctx->data[COMMAND_PARAMETERS] & USE_ACCEPT_LIST ?
			       LBM_ALLOW :
			       judge_le(ctx, COMMAND_PARAMETERS + 2);
	default:
		return LBM_ALLOW;
	}
}

LBM_FILTER(bt, bt_known_peers_events, LBM_RX | LBM_BT_EVENT)
{
	if (ctx->hci.event.evt == CONNECTION_REQUEST)
		return judge(lbm_bt_address(ctx, EVENT_PARAMETERS));
	if (is_classic_connection(ctx))
		return judge(lbm_bt_address(ctx, EVENT_PARAMETERS + 3));
	return is_le_connection(ctx) ? judge_le(ctx, EVENT_PARAMETERS + 5) : LBM_ALLOW;
}

LBM_FILTER(bt, bt_known_peers_data, LBM_BT_ACL | LBM_BT_SCO | LBM_BT_ISO)
{
	/* A broadcast that we send has no peer. */
	return ctx->hci.conn.dst ? judge(ctx->hci.conn.dst) : LBM_ALLOW;
}
