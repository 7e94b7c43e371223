// SPDX-License-Identifier: GPL-2.0
/*
 * The devices in use, in the order that they were let in. Each is judged with only
 * those before it in view, so that a new policy never takes the first keyboard
 * away for the sake of the second.
 */
#include "usb.h"

/* From a look at the others until the verdict is noted, or two could each be the first. */
DEFINE_MUTEX(lbm_usb_admission);

static LIST_HEAD(in_use);
static u64 last_place;
static DEFINE_SPINLOCK(in_use_lock); /* outside a peer's lock */

static void add_once(u32 *values, u32 *count, u32 value)
{
	if (*count > LBM_USB_MAX_EARLIER)
		return;
	for (u32 i = 0; i < *count; i++)
		if (values[i] == value)
			return;
	if (*count < LBM_USB_MAX_EARLIER)
		values[*count] = value;
	++*count;
}

static void add_device(struct __lbm_usb *ctx, const struct lbm_usb_device *other)
{
	const struct usb_device_descriptor *descriptor = &other->udev->descriptor;
	const struct __lbm_usb *identity = other->identity;

	add_once(ctx->earlier_ids, &ctx->earlier_id_count,
		 (u32)le16_to_cpu(descriptor->idVendor) << 16 | le16_to_cpu(descriptor->idProduct));
	for (u32 i = 0; i < min(identity->interface_count, LBM_USB_MAX_SETTINGS); i++)
		add_once(ctx->earlier_interfaces, &ctx->earlier_interface_count,
			 identity->interfaces[i]);
	if (identity->interface_count > LBM_USB_MAX_SETTINGS)
		ctx->earlier_interface_count = LBM_USB_MAX_EARLIER + 1;
}

/* Fills the fields named earlier_*, which then hold until it is judged again. */
void lbm_usb_note_earlier(struct lbm_usb_device *device)
{
	const struct lbm_usb_device *other;

	guard(spinlock_irqsave)(&in_use_lock);
	guard(spinlock)(&device->peer.lock);
	memset_startat(device->identity, 0, earlier_id_count);
	list_for_each_entry(other, &in_use, in_use) {
		if (other == device)
			break;
		add_device(device->identity, other);
	}
	lbm_usb_forget_flows(device);
}

/* It is in use unless all of its interfaces are among the @refused. */
void lbm_usb_note_use(struct lbm_usb_device *device, u32 refused)
{
	bool used = false;

	for_each_interface(device, i)
		used |= !(refused & BIT(i));
	guard(spinlock_irqsave)(&in_use_lock);
	if (!used || !device->udev->parent) {
		list_del_init(&device->in_use);
	} else if (list_empty(&device->in_use)) {
		device->place = ++last_place;
		list_add_tail(&device->in_use, &in_use);
	}
}

/* Steps on from @place, which starts at 0. The list may change between calls. */
struct usb_device *lbm_usb_get_next_in_use(u64 *place)
{
	const struct lbm_usb_device *device;

	guard(spinlock_irqsave)(&in_use_lock);
	list_for_each_entry(device, &in_use, in_use) {
		if (device->place > *place) {
			*place = device->place;
			return usb_get_dev(device->udev);
		}
	}
	return NULL;
}
