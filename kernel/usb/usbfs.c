// SPDX-License-Identifier: GPL-2.0
/*
 * usbfs can map a transfer's buffer into a process, which could then change the
 * data after the verdict, or read it before. Such a transfer runs on a copy.
 */
#include "usb.h"

/* What marks a URB as one of usbfs. */
usb_complete_t lbm_usb_usbfs_complete;

/* No verdict depends on the bytes of a write unless a filter reads them, nor on any in audit. */
bool lbm_usb_wants_copy(const struct urb *urb)
{
	unsigned int dir = urb->transfer_flags & URB_DIR_IN ? LBM_RX : LBM_TX;
	const struct lbm_list *list;

	guard(rcu)();
	list = lbm_policy_list(rcu_dereference(lbm_policy), &lbm_usb_subsys, lbm_usb_kind(urb),
			       dir);
	return list && lbm_uninspected(list) &&
	       (dir == LBM_RX || (list->needs & LBM_USB_NEED_PAYLOAD));
}

/* Runs in place of usb_hcd_submit_urb(), with a reference to this module. */
int lbm_usb_submit_mapped(struct urb *urb, gfp_t flags)
{
	int err = -ENOMEM;

	if (lbm_usb_use_copy(urb, flags)) {
		err = lbm_usb_submit_copy(urb, flags, usb_submit_urb);
	} else {
		lbm_announce_drop(&lbm_usb_subsys, lbm_usb_kind(urb), LBM_TX, urb,
				  "no memory for a copy of its mapped buffer");
		lbm_verdict(&lbm_usb_subsys, LBM_UNINSPECTED);
	}
	module_put(THIS_MODULE);
	return err;
}
