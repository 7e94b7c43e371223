// SPDX-License-Identifier: GPL-2.0
#include "usb.h"

LBM_DEFINE_OPS(usb);

BTF_KFUNCS_START(usb_kfunc_ids)
BTF_ID_FLAGS(func, lbm_usb_next_descriptor)
BTF_ID_FLAGS(func, lbm_usb_get_frame)
BTF_KFUNCS_END(usb_kfunc_ids)

static const struct btf_kfunc_id_set usb_kfuncs = {
	.owner = THIS_MODULE,
	.set = &usb_kfunc_ids,
};

struct lbm_subsys lbm_usb_subsys = {
	.name = "usb",
	.kinds = {
		[LBM_USB_PIPE_ISOCHRONOUS] = "isochronous",
		[LBM_USB_PIPE_INTERRUPT] = "interrupt",
		[LBM_USB_PIPE_CONTROL] = "control",
		[LBM_USB_PIPE_BULK] = "bulk",
	},
	.needs = lbm_usb_needs,
	.arm = lbm_usb_arm,
	.disarm = lbm_usb_disarm,
	.try_packet = lbm_usb_try,
	.kfuncs = &usb_kfuncs,
	.ops = LBM_OPS(usb),
};

static int __init lbm_usb_init(void)
{
	int err;

	lbm_usb_usbfs_complete = lbm_find_function(USBCORE("async_completed"));
	if (!lbm_usb_usbfs_complete)
		return -ENXIO;
	err = lbm_usb_hold_init();
	if (err)
		return err;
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
	return err;
}

static void __exit lbm_usb_exit(void)
{
	lbm_subsys_unregister(&lbm_usb_subsys);
	/* Its wait for the hooks also outlasts any function that has just put this module. */
	lbm_usb_devices_exit();
	lbm_usb_hold_exit();
}

module_init(lbm_usb_init);
module_exit(lbm_usb_exit);
MODULE_DESCRIPTION("LBM: filters for USB");
MODULE_LICENSE("GPL");
