// SPDX-License-Identifier: GPL-2.0
/* A transfer that runs on a copy of its buffer. Its driver gets the URB back as it was. */
#include "usb.h"

/* usbfs charges mapped memory once, however many transfers are queued on it. */
#define MAX_COPIED_PAGES (totalram_pages() / 8)

static atomic_long_t copied_pages;

/* The members of a URB that a copy replaces. */
struct original {
	void *buffer;
	dma_addr_t dma;
	struct scatterlist *sg;
	int num_sgs;
	unsigned int no_map;
	void *context;
	usb_complete_t complete;
};

static void read_original(const struct original *original, u32 offset, void *to, u32 size)
{
	if (original->sg)
		sg_pcopy_to_buffer(original->sg, original->num_sgs ?: 1, to, size, offset);
	else
		memcpy(to, original->buffer + offset, size);
}

/* Under a spinlock, a large buffer is to be had only in pages. */
static bool give_copy(struct urb *urb, const struct original *original, gfp_t flags)
{
	u32 size = urb->transfer_buffer_length, pages = PFN_UP(size), i;
	struct scatterlist *page;

	if (atomic_long_add_return(pages, &copied_pages) > MAX_COPIED_PAGES)
		return false;
	if (pages < 2 || pages > urb->dev->bus->sg_tablesize ||
	    !usb_endpoint_xfer_bulk(&urb->ep->desc)) {
		urb->transfer_buffer = kmalloc(size, flags);
		if (urb->transfer_buffer)
			read_original(original, 0, urb->transfer_buffer, size);
		return urb->transfer_buffer;
	}
	urb->sg = sgl_alloc(size, flags, &pages);
	if (!urb->sg)
		return false;
	urb->num_sgs = pages;
	for_each_sg(urb->sg, page, pages, i)
		read_original(original, i * PAGE_SIZE, sg_virt(page), page->length);
	return true;
}

/* Only usbfs's mapped memory, which is in one piece, is ever read into by way of a copy. */
static void restore(struct urb *urb, bool copy_back)
{
	struct original *original = urb->context;

	if (copy_back && urb->sg)
		sg_copy_to_buffer(urb->sg, urb->num_sgs, original->buffer,
				  urb->transfer_buffer_length);
	else if (copy_back)
		memcpy(original->buffer, urb->transfer_buffer, urb->transfer_buffer_length);
	if (urb->sg)
		sgl_free(urb->sg);
	else
		kfree(urb->transfer_buffer);
	atomic_long_sub(PFN_UP(urb->transfer_buffer_length), &copied_pages);
	urb->transfer_buffer = original->buffer;
	urb->transfer_dma = original->dma;
	urb->sg = original->sg;
	urb->num_sgs = original->num_sgs;
	urb->transfer_flags |= original->no_map;
	urb->context = original->context;
	urb->complete = original->complete;
	kfree(original);
}

static void complete_copy(struct urb *urb)
{
	restore(urb, usb_urb_dir_in(urb));
	urb->complete(urb);
	module_put(THIS_MODULE);
}

/* False if there is no memory. Otherwise lbm_usb_submit_copy() must follow. */
bool lbm_usb_use_copy(struct urb *urb, gfp_t flags)
{
	struct original *original = kmalloc(sizeof(*original), flags | __GFP_NOWARN);

	if (!original)
		return false;
	*original = (struct original){
		.buffer = urb->transfer_buffer,
		.dma = urb->transfer_dma,
		.sg = urb->sg,
		.num_sgs = urb->num_sgs,
		.no_map = urb->transfer_flags & URB_NO_TRANSFER_DMA_MAP,
		.context = urb->context,
		.complete = urb->complete,
	};
	urb->transfer_buffer = NULL;
	urb->sg = NULL;
	urb->num_sgs = 0;
	urb->transfer_flags &= ~URB_NO_TRANSFER_DMA_MAP;
	urb->context = original;
	urb->complete = complete_copy;
	if (give_copy(urb, original, flags | __GFP_NOWARN))
		return true;
	restore(urb, false);
	return false;
}

int lbm_usb_submit_copy(struct urb *urb, gfp_t flags, int (*submit)(struct urb *urb, gfp_t flags))
{
	int err;

	/* For complete_copy(), which may run before this returns. */
	__module_get(THIS_MODULE);
	err = submit(urb, flags);
	if (err) {
		restore(urb, false);
		module_put(THIS_MODULE);
	}
	return err;
}
