// SPDX-License-Identifier: GPL-2.0
#include "bt.h"

LBM_DEFINE_OPS(bt);

BTF_KFUNCS_START(bt_kfunc_ids)
BTF_ID_FLAGS(func, lbm_bt_next_option)
BTF_ID_FLAGS(func, lbm_bt_next_ad)
BTF_KFUNCS_END(bt_kfunc_ids)

struct workqueue_struct *lbm_bt_queue;

static int arm(void)
{
	int err = lbm_bt_hci_arm();

	if (err)
		return err;
	err = lbm_bt_l2cap_arm();
	if (err)
		lbm_bt_hci_disarm();
	return err;
}

static void disarm(void)
{
	lbm_bt_l2cap_disarm();
	lbm_bt_hci_disarm();
}

struct lbm_subsys lbm_bt_subsys = {
	.name = "bt",
	.kinds = {
		[LBM_BT_KIND_OTHER] = "other",
		[LBM_BT_KIND_COMMAND] = "command",
		[LBM_BT_KIND_ACL] = "acl",
		[LBM_BT_KIND_SCO] = "sco",
		[LBM_BT_KIND_EVENT] = "event",
		[LBM_BT_KIND_ISO] = "iso",
		[LBM_BT_KIND_SIGNALLING] = "signalling",
		[LBM_BT_KIND_ATT] = "att",
		[LBM_BT_KIND_SMP] = "smp",
		[LBM_BT_KIND_DATA] = "data",
	},
	.needs = lbm_bt_needs,
	.flow_size = sizeof(struct lbm_bt_flow),
	.init_flow = lbm_bt_flow_init,
	.arm = arm,
	.disarm = disarm,
	.try_packet = lbm_bt_try,
	.describe = lbm_bt_describe,
	.capture = lbm_bt_capture,
	.link_type = LBM_BT_LINK_TYPE,
	.kfuncs = &bt_kfunc_ids,
	LBM_OPS(bt),
};

static int __init lbm_bt_init(void)
{
	int err;

	lbm_bt_queue = alloc_ordered_workqueue(KBUILD_MODNAME, 0);
	if (!lbm_bt_queue)
		return -ENOMEM;
	err = lbm_bt_peers_init();
	if (err)
		goto destroy_queue;
	err = lbm_subsys_register(&lbm_bt_subsys);
	if (err)
		goto exit_peers;
	return 0;

exit_peers:
	lbm_bt_peers_exit();
destroy_queue:
	destroy_workqueue(lbm_bt_queue);
	return err;
}

static void __exit lbm_bt_exit(void)
{
	lbm_subsys_unregister(&lbm_bt_subsys);
	destroy_workqueue(lbm_bt_queue);
	lbm_bt_peers_exit();
}

module_init(lbm_bt_init);
module_exit(lbm_bt_exit);
MODULE_DESCRIPTION("LBM: filters for Bluetooth");
MODULE_LICENSE("GPL");
