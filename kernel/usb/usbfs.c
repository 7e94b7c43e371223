// SPDX-License-Identifier: GPL-2.0
/*
 * usbfs can map a transfer's buffer into a process, which could then change the
 * data after the verdict, or read it before. Such a transfer runs on a copy.
 */
#include "usb.h"

/* What marks a URB as one of usbfs. */
usb_complete_t lbm_usb_usbfs_complete;

/* usbfs charges mapped memory once, however many transfers are queued on it. */
#define MAX_COPIED_PAGES (totalram_pages() / 8)

static atomic_long_t copied_pages;

struct original {
	void *buffer;
	dma_addr_t dma;
	void *context;
};

/* No verdict depends on the bytes of a write unless a filter reads them. */
bool lbm_usb_wants_copy(const struct urb *urb)
{
	unsigned int dir = urb->transfer_flags & URB_DIR_IN ? LBM_RX : LBM_TX;
	const struct lbm_list *list;

	guard(rcu)();
	list = lbm_policy_list(rcu_dereference(lbm_policy), &lbm_usb_subsys, lbm_usb_kind(urb),
			       dir);
	return list && (dir == LBM_RX || (list->needs & LBM_USB_NEED_PAYLOAD));
}

/* usbfs submits under a spinlock, where a large buffer is to be had only in pages. */
static bool give_copy(struct urb *urb, const void *from, gfp_t flags)
{
	u32 size = urb->transfer_buffer_length, pages = PFN_UP(size);

	urb->transfer_buffer = NULL;
	if (atomic_long_add_return(pages, &copied_pages) > MAX_COPIED_PAGES)
		return false;
	if (pages < 2 || pages > urb->dev->bus->sg_tablesize ||
	    !usb_endpoint_xfer_bulk(&urb->ep->desc)) {
		urb->transfer_buffer = kmemdup(from, size, flags);
		return urb->transfer_buffer;
	}
	urb->sg = sgl_alloc(size, flags, &pages);
	if (!urb->sg)
		return false;
	urb->num_sgs = pages;
	sg_copy_from_buffer(urb->sg, pages, from, size);
	return true;
}

static void restore(struct urb *urb, bool copy_back)
{
	struct original *original = urb->context;
	u32 size = copy_back ? urb->transfer_buffer_length : 0;

	if (urb->sg) {
		sg_copy_to_buffer(urb->sg, urb->num_sgs, original->buffer, size);
		sgl_free(urb->sg);
	} else if (urb->transfer_buffer) {
		memcpy(original->buffer, urb->transfer_buffer, size);
		kfree(urb->transfer_buffer);
	}
	atomic_long_sub(PFN_UP(urb->transfer_buffer_length), &copied_pages);
	urb->sg = NULL;
	urb->num_sgs = 0;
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

static int submit_copy(struct urb *urb, gfp_t flags)
{
	struct original *original = kmalloc(sizeof(*original), flags);
	int err;

	if (!original)
		return -ENOMEM;
	*original = (struct original){ urb->transfer_buffer, urb->transfer_dma, urb->context };
	urb->transfer_flags &= ~URB_NO_TRANSFER_DMA_MAP;
	urb->context = original;
	urb->complete = complete_copy;

	/* For complete_copy(), which may run before this returns. */
	__module_get(THIS_MODULE);
	err = give_copy(urb, original->buffer, flags | __GFP_NOWARN) ? usb_submit_urb(urb, flags) :
								       -ENOMEM;
	if (err) {
		restore(urb, false);
		module_put(THIS_MODULE);
	}
	return err;
}

/* Runs in place of usb_hcd_submit_urb(), with a reference to this module. */
int lbm_usb_submit_copy(struct urb *urb, gfp_t flags)
{
	int err = submit_copy(urb, flags);

	if (err == -ENOMEM)
		lbm_verdict(&lbm_usb_subsys, LBM_UNINSPECTED);
	module_put(THIS_MODULE);
	return err;
}
