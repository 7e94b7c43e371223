// SPDX-License-Identifier: GPL-2.0
#include "usb.h"
#include "usbmon.h"

LBM_DEFINE_OPS(usb);

BTF_KFUNCS_START(usb_kfunc_ids)
BTF_ID_FLAGS(func, lbm_usb_next_descriptor)
BTF_ID_FLAGS(func, lbm_usb_get_frame)
BTF_ID_FLAGS(func, lbm_usb_change_byte)
BTF_ID_FLAGS(func, lbm_usb_get_keys)
BTF_KFUNCS_END(usb_kfunc_ids)

static void init_flow(struct lbm_flow *flow, unsigned int kind, unsigned int dir)
{
	lbm_usb_flow_init(to_usb_flow(flow), NULL);
	lbm_usb_set_endpoint(&to_usb_flow(flow)->ctx, lbm_usb_pipe_of(kind), 0, dir);
}

struct lbm_subsys lbm_usb_subsys = {
	.name = "usb",
	.kinds = {
		[LBM_USB_KIND_VENDOR] = "vendor",
		[LBM_USB_KIND_ISOCHRONOUS] = "isochronous",
		[LBM_USB_KIND_BULK] = "bulk",
		[LBM_USB_KIND_INTERRUPT] = "interrupt",
		[LBM_USB_KIND_DESCRIPTOR] = "descriptor",
		[LBM_USB_KIND_STANDARD] = "standard",
		[LBM_USB_KIND_CLASS] = "class",
	},
	.needs = lbm_usb_needs,
	.flow_size = sizeof(struct lbm_usb_flow),
	.init_flow = init_flow,
	.arm = lbm_usb_arm,
	.disarm = lbm_usb_disarm,
	.try_packet = lbm_usb_try,
	.rebind = lbm_usb_rebind,
	.take_census = lbm_usb_take_census,
	.change = lbm_usb_change,
	.describe = lbm_usb_describe,
	.capture = lbm_usb_capture,
	.link_type = LBM_USBMON_LINK_TYPE,
	.kfuncs = &usb_kfunc_ids,
	LBM_OPS(usb),
};

static int __init lbm_usb_init(void)
{
	int err;

	lbm_usb_usbfs_complete = lbm_find_function(USBCORE("async_completed"));
	if (!lbm_usb_usbfs_complete)
		return -ENXIO;
	err = lbm_usb_change_init();
	if (err)
		return err;
	err = lbm_usb_hold_init();
	if (err)
		goto exit_change;
	err = lbm_usb_devices_init();
	if (err)
		goto exit_hold;
	err = lbm_subsys_register(&lbm_usb_subsys);
	if (err)
		goto exit_devices;
	return 0;

exit_devices:
	lbm_usb_devices_exit();
exit_hold:
	lbm_usb_hold_exit();
exit_change:
	lbm_usb_change_exit();
	return err;
}

static void __exit lbm_usb_exit(void)
{
	lbm_subsys_unregister(&lbm_usb_subsys);
	/* Its wait for the hooks also outlasts any function that has just put this module. */
	lbm_usb_devices_exit();
	lbm_usb_hold_exit();
	lbm_usb_change_exit();
}

module_init(lbm_usb_init);
module_exit(lbm_usb_exit);
MODULE_DESCRIPTION("LBM: filters for USB");
MODULE_LICENSE("GPL");
