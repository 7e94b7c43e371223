// SPDX-License-Identifier: GPL-2.0
/* A URB of the first attached device: "descriptor", "bulk", or its "submission". */
#include <linux/usb.h>
#include <linux/usb/hcd.h>

#include "probe.h"

#define BULK_SIZE 512

static struct urb *urb;

static void completed(struct urb *unused)
{
}

static void put_in_flight(void)
{
	usb_get_urb(urb);
	atomic_inc(&urb->use_count);
	usb_hcd_map_urb_for_dma(bus_to_hcd(urb->dev->bus), urb, GFP_KERNEL);
}

static int find_drive(struct usb_device *udev, void *result)
{
	if (!udev->parent)
		return 0;
	*(struct usb_device **)result = udev;
	return 1;
}

static void fill(struct usb_device *udev, struct usb_ctrlrequest *setup, u8 *data)
{
	if (!strcmp(packet, "descriptor")) {
		setup->bRequestType = USB_DIR_IN;
		setup->bRequest = USB_REQ_GET_DESCRIPTOR;
		setup->wValue = cpu_to_le16(USB_DT_DEVICE << 8);
		setup->wLength = cpu_to_le16(USB_DT_DEVICE_SIZE);
		memcpy(data, &udev->descriptor, USB_DT_DEVICE_SIZE);
		usb_fill_control_urb(urb, udev, usb_rcvctrlpipe(udev, 0), (u8 *)setup, data,
				     USB_DT_DEVICE_SIZE, completed, NULL);
	} else {
		usb_fill_bulk_urb(urb, udev, usb_rcvbulkpipe(udev, 1), data, BULK_SIZE, completed,
				  NULL);
	}
	urb->ep = usb_pipe_endpoint(udev, urb->pipe);
	urb->transfer_flags |= URB_DIR_IN;
	urb->actual_length = urb->transfer_buffer_length;
	/* The controller then refuses it, at a cost that the baseline has too. */
	if (!strcmp(packet, "submission"))
		usb_block_urb(urb);
}

static int __init probe_init(void)
{
	struct usb_ctrlrequest *setup __free(kfree) = kzalloc(sizeof(*setup), GFP_KERNEL);
	u8 *data __free(kfree) = kzalloc(BULK_SIZE, GFP_KERNEL);
	struct usb_device *udev = NULL;

	if (!usb_for_each_dev(&udev, find_drive) || !udev->ep_in[1])
		return -ENODEV;
	urb = setup && data ? usb_alloc_urb(0, GFP_KERNEL) : NULL;
	if (!urb)
		return -ENOMEM;
	fill(udev, setup, data);
	measure(urb, (__force void *)(unsigned long)GFP_ATOMIC,
		hooked && strcmp(packet, "submission") ? put_in_flight : NULL);
	usb_free_urb(urb);
	return 0;
}

module_init(probe_init);
