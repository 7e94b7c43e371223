// SPDX-License-Identifier: GPL-2.0
/* A captured packet in front of a trial policy. */
#include "bt.h"

static bool copy(const struct lbm_run *run, u32 offset, void *to, u32 size)
{
	const struct lbm_bt_trial *packet = run->packet;

	memcpy(to, packet->bytes + offset, size);
	return true;
}

static bool fill(struct lbm_flow *flow, void *pkt, unsigned int dir, u32 needs)
{
	const struct lbm_bt_trial *packet = pkt;

	flow->run.length = packet->ctx.data_length;
	return lbm_bt_fill(lbm_bt_ctx(flow), &flow->run, packet->kind, needs);
}

static const struct lbm_path path = { .prepare = lbm_bt_flow_prepare, .fill = fill };

static void take_given(struct __lbm_bt *ctx, const struct __lbm_bt *given)
{
	ctx->index = given->index;
	ctx->time = given->time;
	ctx->hci.type = given->hci.type;
	ctx->hci.conn = given->hci.conn;
	ctx->l2cap.psm = given->l2cap.psm;
	ctx->l2cap.sig.cmd.offset = given->l2cap.sig.cmd.offset;
}

int lbm_bt_try(const struct lbm_policy *policy, struct lbm_peer *peer, void *data, size_t size)
{
	struct lbm_bt_trial *packet = data;
	struct lbm_bt_flow trial = {};
	const struct lbm_list *list;
	unsigned int dir;
	int outcome;

	if (size < sizeof(*packet) || size != struct_size(packet, bytes, packet->captured) ||
	    packet->kind > LBM_BT_KIND_DATA)
		return -EINVAL;
	dir = packet->ctx.direction == LBM_TX ? LBM_TX : LBM_RX;
	list = lbm_policy_list(policy, &lbm_bt_subsys, packet->kind, dir);
	if (!list)
		return LBM_PASSED;

	lbm_bt_flow_init(&trial.flow, packet->kind, dir);
	take_given(&trial.ctx, &packet->ctx);
	trial.flow.run.copy = copy;
	trial.flow.run.readable = packet->captured;
	trial.flow.run.peer = peer;
	lbm_read_lock();
	this_cpu_inc(*list->packets);
	outcome = lbm_inspect(&path, list, &trial.flow, dir, packet);
	lbm_read_unlock();
	return outcome;
}
