// SPDX-License-Identifier: GPL-2.0
#include "nfc.h"

LBM_DEFINE_OPS(nfc);

BTF_KFUNCS_START(nfc_kfunc_ids)
BTF_ID_FLAGS(func, lbm_nfc_next_tlv)
BTF_KFUNCS_END(nfc_kfunc_ids)

/* No verdict is kept, so a flow lasts for one packet. */
struct nfc_flow {
	struct lbm_flow flow;
	struct __lbm_nfc ctx;
};

static struct lbm_subsys subsys;

static bool prepare(struct lbm_flow *flow, unsigned int dir)
{
	return false;
}

static bool fill(struct lbm_flow *flow, void *packet, unsigned int dir, u32 needs)
{
	return lbm_nfc_fill(&container_of(flow, struct nfc_flow, flow)->ctx, &flow->run, needs);
}

static size_t kind(const void *packet)
{
	return lbm_nfc_kind_of(&((const struct lbm_nfc_packet *)packet)->head);
}

static const struct lbm_path live = { &subsys, kind, .prepare = prepare, .fill = fill };
static const struct lbm_path trial = { .prepare = prepare, .fill = fill };

/* Under lbm_read_lock(). */
static enum lbm_outcome inspect(const struct lbm_path *path, const struct lbm_policy *policy,
				struct lbm_peer *peer, struct lbm_nfc_packet *packet)
{
	unsigned int dir = packet->head.direction;
	const struct lbm_list *list;
	struct nfc_flow nfc = {};

	list = lbm_policy_list(policy, &subsys, kind(packet), dir);
	if (!list)
		return LBM_PASSED;
	this_cpu_inc(*list->packets);
	nfc.flow.run.ctx = &nfc.ctx;
	nfc.flow.run.peer = peer;
	return peer ? lbm_inspect(path, list, &nfc.flow, dir, packet) :
		      lbm_without_flow(list, kind(packet), dir, packet);
}

int lbm_nfc_filter_pkt(const struct nci_dev *ndev, struct lbm_nfc_packet *packet)
{
	struct lbm_nfc_controller *controller;
	enum lbm_outcome outcome;

	packet->head.time = ktime_get_mono_fast_ns();
	packet->controller = nfc_device_name(ndev->nfc_dev);
	lbm_read_lock();
	controller = lbm_nfc_controller_of(ndev);
	outcome = inspect(&live, rcu_dereference(lbm_policy), controller ? &controller->peer : NULL,
			  packet);
	lbm_read_unlock();
	return lbm_verdict(&subsys, outcome);
}

static int try_packet(const struct lbm_policy *policy, struct lbm_peer *peer, void *data,
		      size_t size)
{
	const struct lbm_nfc_head *head = data;
	struct lbm_nfc_packet packet;
	enum lbm_outcome outcome;

	if (size < sizeof(*head) || (head->direction != LBM_RX && head->direction != LBM_TX))
		return -EINVAL;
	packet = (struct lbm_nfc_packet){ *head, data + sizeof(*head), size - sizeof(*head) };
	lbm_read_lock();
	outcome = inspect(&trial, policy, peer, &packet);
	lbm_read_unlock();
	return outcome;
}

static struct lbm_subsys subsys = {
	.name = "nfc",
	.kinds = { "data", "command", "response", "notification", "invalid" },
	.needs = lbm_nfc_needs,
	.arm = lbm_nfc_arm,
	.disarm = lbm_nfc_disarm,
	.try_packet = try_packet,
	.uncovered = lbm_nfc_uncovered,
	.describe = lbm_nfc_describe,
	.capture = lbm_nfc_capture,
	.link_type = LBM_NFC_LINK_TYPE,
	.kfuncs = &nfc_kfunc_ids,
	LBM_OPS(nfc),
};

static int __init lbm_nfc_init(void)
{
	int err = lbm_nfc_controllers_init();

	if (err)
		return err;
	err = lbm_subsys_register(&subsys);
	if (err)
		lbm_nfc_controllers_exit();
	return err;
}

static void __exit lbm_nfc_exit(void)
{
	lbm_subsys_unregister(&subsys);
	lbm_nfc_controllers_exit();
}

module_init(lbm_nfc_init);
module_exit(lbm_nfc_exit);
MODULE_DESCRIPTION("LBM: filters for NFC");
MODULE_LICENSE("GPL");
