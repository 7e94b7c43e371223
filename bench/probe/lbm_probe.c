// SPDX-License-Identifier: GPL-2.0
/*
 * Counts the instructions of one function on one URB of a real device. Under
 * QEMU's -icount shift=0 the time stamp counter counts instructions. Loading
 * the module measures, and leaves the total in its parameter `instructions`.
 */
#include <linux/module.h>
#include <linux/timex.h>
#include <linux/usb.h>
#include <linux/usb/hcd.h>

#define BULK_SIZE 512
#define CALIBRATION_LENGTH 100

static unsigned long function;
module_param(function, ulong, 0);
MODULE_PARM_DESC(function, "address of what to call with the URB; 0 calibrates");

static char *stage = "filter";
module_param(stage, charp, 0);
MODULE_PARM_DESC(stage, "what the function expects: filter, giveback or submit");

static bool descriptor;
module_param(descriptor, bool, 0);
MODULE_PARM_DESC(descriptor, "a device descriptor, not a bulk read");

static unsigned int calls = 100000;
module_param(calls, uint, 0444);

static unsigned long instructions;
module_param(instructions, ulong, 0444);

typedef int subject(struct urb *urb, gfp_t flags);
subject lbm_probe_return, lbm_probe_calibration;

/* Both count an ENDBR and a return. */
#define FUNCTION(name, body)                                                                       \
	asm(".pushsection .text\n" ASM_FUNC_ALIGN #name ": " ASM_ENDBR body ASM_RET ".type " #name \
	    ", @function\n.size " #name ", . - " #name "\n.popsection")

FUNCTION(lbm_probe_return, "");
FUNCTION(lbm_probe_calibration, ".rept " __stringify(CALIBRATION_LENGTH) " - 2\nnop\n.endr\n");

static void completed(struct urb *urb)
{
}

static noinline u64 count(subject *call, struct urb *urb)
{
	bool giveback = !strcmp(stage, "giveback");
	u64 total = 0;

	for (unsigned int i = 0; i < calls; i++) {
		cycles_t start;

		urb->actual_length = urb->transfer_buffer_length;
		if (giveback && call != lbm_probe_return) {
			usb_get_urb(urb);
			atomic_inc(&urb->use_count);
			usb_hcd_map_urb_for_dma(bus_to_hcd(urb->dev->bus), urb, GFP_KERNEL);
		}
		local_irq_disable();
		start = get_cycles();
		call(urb, GFP_ATOMIC);
		total += get_cycles() - start;
		local_irq_enable();
	}
	return total;
}

static int find_drive(struct usb_device *udev, void *result)
{
	if (!udev->parent)
		return 0;
	*(struct usb_device **)result = udev;
	return 1;
}

static void fill(struct urb *urb, struct usb_device *udev, struct usb_ctrlrequest *setup, u8 *data)
{
	if (descriptor) {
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
	/* The controller then refuses it, at a cost that the baseline has too. */
	if (!strcmp(stage, "submit"))
		usb_block_urb(urb);
}

static int __init probe_init(void)
{
	struct usb_ctrlrequest *setup __free(kfree) = kzalloc(sizeof(*setup), GFP_KERNEL);
	u8 *data __free(kfree) = kzalloc(BULK_SIZE, GFP_KERNEL);
	subject *call = function ? (subject *)function : lbm_probe_calibration;
	struct usb_device *udev = NULL;
	struct urb *urb;

	if (!usb_for_each_dev(&udev, find_drive) || !udev->ep_in[1])
		return -ENODEV;
	urb = setup && data ? usb_alloc_urb(0, GFP_KERNEL) : NULL;
	if (!urb)
		return -ENOMEM;
	fill(urb, udev, setup, data);
	instructions = count(call, urb) - count(lbm_probe_return, urb) + 2UL * calls;
	usb_free_urb(urb);
	return 0;
}

static void __exit probe_exit(void)
{
}

module_init(probe_init);
module_exit(probe_exit);
MODULE_DESCRIPTION("LBM: instruction counts for the benchmark");
MODULE_LICENSE("GPL");
