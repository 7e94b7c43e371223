// SPDX-License-Identifier: GPL-2.0
/*
 * bt/wellformed: HCI packets and L2CAP frames must be as long as they claim, and
 * long enough for their own layout, before the stack or the controller parses
 * them. Core Specification 5.4, volume 4 part E and volume 3 part A.
 *
 * Codes that it does not know pass, as do extra parameters, so that later
 * versions and vendors' extensions work. It does not judge advertising data or
 * the protocols above L2CAP. A peer gets no Command Reject for what is dropped.
 */
#include <lbm_helpers.h>

#include "wellformed/commands.h"
#include "wellformed/data.h"
#include "wellformed/events.h"
#include "wellformed/signalling.h"

#define CONNECTIONLESS_CID 2

static __always_inline int verdict(problem found)
{
	return found ? lbm_drop(found) : LBM_ALLOW;
}

static __always_inline problem check_frame(const struct __lbm_bt *ctx)
{
	REQUIRE(ctx->data_length == L2CAP_HEADER + (__u32)ctx->l2cap.len,
		"frame is not as long as it claims");
	REQUIRE(ctx->l2cap.cid != CONNECTIONLESS_CID || ctx->l2cap.len >= 2,
		"connectionless frame has no PSM");
	return NULL;
}

LBM_FILTER(bt, bt_wellformed_command, LBM_BT_COMMAND)
{
	return verdict(check_command(ctx));
}

LBM_FILTER(bt, bt_wellformed_event, LBM_BT_EVENT)
{
	return verdict(check_event(ctx));
}

LBM_FILTER(bt, bt_wellformed_data, LBM_BT_ACL | LBM_BT_SCO | LBM_BT_ISO)
{
	if (ctx->hci.type == LBM_BT_ACL_PACKET)
		return verdict(check_acl(ctx));
	return verdict(ctx->hci.type == LBM_BT_SCO_PACKET ? check_sco(ctx) : check_iso(ctx));
}

LBM_FILTER(bt, bt_wellformed_frame, LBM_BT_L2CAP)
{
	return verdict(check_frame(ctx));
}

LBM_FILTER(bt, bt_wellformed_signalling, LBM_BT_SIGNALLING)
{
	return verdict(check_signal(ctx));
}
