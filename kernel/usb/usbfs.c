// SPDX-License-Identifier: GPL-2.0
/*
 * usbfs can map a transfer's buffer into a process, which could then change the
 * data after the verdict, or read it before. Such a transfer runs on a copy.
 */
#include "usb.h"

/* What marks a URB as one of usbfs. */
usb_complete_t lbm_usb_usbfs_complete;

struct original {
	void *buffer;
	dma_addr_t dma;
	void *context;
};

static void restore(struct urb *urb, bool copy_back)
{
	struct original *original = urb->context;

	if (copy_back)
		memcpy(original->buffer, urb->transfer_buffer, urb->transfer_buffer_length);
	kfree(urb->transfer_buffer);
	urb->transfer_buffer = original->buffer;
	urb->transfer_dma = original->dma;
	urb->transfer_flags |= URB_NO_TRANSFER_DMA_MAP;
	urb->context = original->context;
	urb->complete = lbm_usb_usbfs_complete;
	kfree(original);
}

static void complete_copy(struct urb *urb)
{
	restore(urb, usb_urb_dir_in(urb));
	urb->complete(urb);
	module_put(THIS_MODULE);
}

/* Runs in place of usb_hcd_submit_urb(), with a reference to this module. */
int lbm_usb_submit_copy(struct urb *urb, gfp_t flags)
{
	struct original *original = kmalloc(sizeof(*original), flags);
	void *copy = kmemdup(urb->transfer_buffer, urb->transfer_buffer_length,
			     flags | __GFP_NOWARN);
	int err = -ENOMEM;

	if (!original || !copy) {
		lbm_verdict(&lbm_usb_subsys, LBM_UNINSPECTED);
		kfree(original);
		kfree(copy);
		goto put_module;
	}
	*original = (struct original){ urb->transfer_buffer, urb->transfer_dma, urb->context };
	urb->transfer_buffer = copy;
	urb->transfer_flags &= ~URB_NO_TRANSFER_DMA_MAP;
	urb->context = original;
	urb->complete = complete_copy;

	/* For complete_copy(), which may run before this returns. */
	__module_get(THIS_MODULE);
	err = usb_submit_urb(urb, flags);
	if (err) {
		restore(urb, false);
		module_put(THIS_MODULE);
	}
put_module:
	module_put(THIS_MODULE);
	return err;
}
