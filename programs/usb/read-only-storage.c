// SPDX-License-Identifier: GPL-2.0
/*
 * usb/read-only-storage: a mass-storage device gets only commands that are known
 * not to write, and no data, from the block layer, SG_IO or usbfs. Its disks say
 * that they are write-protected, and any other command fails as if they were.
 *
 * It cannot stop a write that the controller already has, or one through another
 * class of interface, such as MTP, DFU or a vendor's. A disk looks writable, and
 * its writes fail, if Linux gets no MODE SENSE reply from it, or got that before
 * the pack was loaded. Vendor requests to the device as a whole pass if it has
 * other functions, or while the pack has seen no sign that it is storage. Reading
 * that needs data sent first, as to unlock a drive or a DVD, fails too, as does a
 * card reader whose driver needs its vendor's commands.
 */
#include <lbm_helpers.h>

#include "read-only-storage/bulk_only.h"
#include "read-only-storage/control.h"
#include "read-only-storage/uas.h"

/* usb-storage also takes some interfaces that claim a vendor's class. */
static bool is_storage(const struct __lbm_usb *ctx)
{
	return ctx->bInterfaceClass == USB_CLASS_MASS_STORAGE ||
	       lbm_streq(ctx->driver, "usb-storage") || lbm_starts_with(ctx->driver, "ums-");
}

static problem check(const struct __lbm_usb *ctx, struct device *device)
{
	struct port *port = &device->ports[ctx->bInterfaceNumber % MAX_PORTS];
	bool storage = is_storage(ctx), uas = ctx->bInterfaceProtocol == PROTOCOL_UAS;

	if (ctx->has_interface)
		note_interface(device, storage);
	if (ctx->setup_packet && !ctx->has_interface)
		return check_device_request(ctx, device);
	if (!storage)
		return NULL;
	if (ctx->setup_packet)
		return check_interface_request(ctx, port);
	if (ctx->direction == LBM_TX)
		return uas ? check_uas_unit(ctx, device, port) : check_wrapper(ctx, port);
	if (uas)
		watch_uas_reply(ctx, device, port);
	else
		watch_bulk_reply(ctx, port);
	return NULL;
}

LBM_FILTER(usb, usb_read_only_storage, LBM_USB_BULK | LBM_USB_CONTROL | LBM_CHANGES)
{
	struct device *device;
	problem found;

	/* A request for data, or the completion of what was judged on its way out. */
	if (!ctx->setup_packet && (ctx->direction == LBM_TX) == !!(ctx->endpoint & USB_DIR_IN))
		return LBM_ALLOW;
	device = lbm_state(ctx, struct device);
	found = device ? check(ctx, device) : NULL;
	return found ? lbm_drop(found) : LBM_ALLOW;
}

/* Apart, so that other devices' endpoints keep one verdict. */
LBM_FILTER(usb, usb_read_only_storage_periodic, LBM_TX | LBM_USB_INTERRUPT | LBM_USB_ISOCHRONOUS)
{
	if (is_storage(ctx) && !(ctx->endpoint & USB_DIR_IN))
		return lbm_drop("data for a storage device");
	return LBM_ALLOW;
}
