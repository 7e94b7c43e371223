// SPDX-License-Identifier: GPL-2.0
/* What a driver sees of a drop. docs/architecture.md has the table, with reasons. */
#include <linux/dma-mapping.h>
#include <linux/highmem.h>

#include "usb.h"

/* As the USB core is about to; it will then find nothing left to undo. */
void lbm_usb_unmap(struct urb *urb)
{
	struct usb_hcd *hcd = bus_to_hcd(urb->dev->bus);

	if (hcd->driver->unmap_urb_for_dma)
		hcd->driver->unmap_urb_for_dma(hcd, urb);
	else
		usb_hcd_unmap_urb_for_dma(hcd, urb);
}

/* The USB core syncs such a buffer once more, which would discard what is only in the cache. */
void lbm_usb_keep_written(struct urb *urb)
{
	struct sg_table *table = lbm_urb_synced_table(urb);

	if (!table)
		return;
	flush_kernel_vmap_range(urb->transfer_buffer, urb->transfer_buffer_length);
	dma_sync_sgtable_for_device(urb->dev->bus->sysdev, table, DMA_FROM_DEVICE);
}

/* All of the buffer: some drivers parse it whatever the length and the status say. */
static void wipe(struct urb *urb)
{
	lbm_usb_unmap(urb);
	if (urb->sg)
		sg_zero_buffer(urb->sg, urb->num_sgs ?: 1, urb->transfer_buffer_length, 0);
	else if (urb->transfer_buffer)
		memset(urb->transfer_buffer, 0, urb->transfer_buffer_length);
	lbm_usb_keep_written(urb);
	urb->actual_length = 0;
	if (usb_endpoint_xfer_isoc(&urb->ep->desc))
		for (int i = 0; i < urb->number_of_packets; i++)
			urb->iso_frame_desc[i].actual_length = 0;
}

/* An earlier error stands, so that a driver still notices an unlink or an unplug. */
static void fail(struct urb *urb, int status)
{
	if (!urb->unlinked)
		urb->unlinked = status;
}

/*
 * True if the completion must wait in lbm_usb_hold_completion(). uas lets a good
 * status that follows wipe out an error, and would retry the read for ever.
 */
bool lbm_usb_drop_completion(struct urb *urb)
{
	const struct device *interface;
	bool is_uas;

	if (usb_endpoint_xfer_control(&urb->ep->desc)) {
		lbm_usb_note_lost_request(urb);
		fail(urb, -EPIPE);
	}
	if (usb_urb_dir_out(urb))
		return false;

	wipe(urb);
	interface = lbm_usb_interface_of(urb, &is_uas);
	if (interface && !usb_endpoint_xfer_control(&urb->ep->desc))
		lbm_release_keys(interface);
	if (!is_uas || urb->unlinked)
		return false;
	urb->unlinked = -EPROTO;
	return true;
}

/* Just before a held URB is given back. Only a completion comes with -EPROTO. */
void lbm_usb_drop_held(struct urb *urb)
{
	bool is_uas, transferred = urb->unlinked == -EPROTO;
	const struct device *interface = lbm_usb_interface_of(urb, &is_uas);

	if (is_uas && (transferred || !urb->unlinked)) {
		lbm_usb_uas_give_up(urb, interface, transferred);
		urb->unlinked = -EPROTO;
	}
	if (usb_endpoint_xfer_isoc(&urb->ep->desc))
		for (int i = 0; i < urb->number_of_packets; i++)
			urb->iso_frame_desc[i].status = 0;
	lbm_usb_drop_completion(urb);
}

/* Runs in place of usb_hcd_submit_urb(). uas would offer a refused URB again at once. */
int lbm_usb_drop_submission(struct urb *urb, gfp_t flags)
{
	bool is_uas;

	if (lbm_usb_awaits_no_data(urb))
		return -EPIPE;
	if (usb_endpoint_xfer_control(&urb->ep->desc)) {
		lbm_usb_note_lost_request(urb);
		return -EPIPE;
	}
	lbm_usb_interface_of(urb, &is_uas);
	return is_uas || usb_urb_dir_in(urb) ? lbm_usb_hold(urb) : -EPERM;
}
