// SPDX-License-Identifier: GPL-2.0
/*
 * bt/my-filter: a peer may not flood us with L2CAP echo requests.
 *
 * Each new connection starts afresh.
 */
#include <lbm_helpers.h>

#define ECHO_REQUEST 0x08

LBM_PARAM(__u32, gap_ms, 100, "milliseconds that must pass between echo requests");

LBM_FILTER(bt, bt_my_filter, LBM_RX | LBM_BT_SIGNALLING)
{
	__u64 *next;

	if (ctx->l2cap.sig.cmd.code != ECHO_REQUEST)
		return LBM_ALLOW;

	next = lbm_state(ctx, __u64);
	if (!next || lbm_time_ns(ctx) < *next)
		return lbm_drop("echo requests come too fast");
	*next = lbm_time_ns(ctx) + gap_ms * 1000000ULL;
	return LBM_ALLOW;
}
