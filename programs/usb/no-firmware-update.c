// SPDX-License-Identifier: GPL-2.0
/*
 * usb/no-firmware-update: Device Firmware Upgrade (DFU). Its run-time and DFU-mode
 * interfaces get no driver, no claim through usbfs and no request, so a device can
 * be neither sent to its bootloader nor written there. The rest of it works.
 *
 * It does not stop a vendor's own way of updating, as through HID reports, SCSI
 * commands or a file on a drive, nor a device that takes a download addressed to
 * another of its interfaces. One that needs its firmware by DFU each time it is
 * plugged in must be listed as updatable.
 */
#include "common.h"

#define DFU(protocol) CODES(USB_CLASS_APP_SPEC, 1, protocol)
#define DFU_DETACH 0
#define DFU_DNLOAD 1

LBM_PARAM(struct lbm_usb_id[MAX_IDS], updatable, {},
	  "devices that may be updated: " ID_FORMAT
	  ". A bootloader often has an identity of its own");

LBM_FILTER(usb, usb_no_firmware_update, ANY_USE)
{
	__u32 codes = interface_codes(ctx);

	if (codes < DFU(0) || codes > DFU(0xff) || lbm_usb_is_one_of(ctx, updatable))
		return LBM_ALLOW;
	return lbm_drop("DFU interface");
}

/*
 * Firmware may not look at whom a request is for. Other classes use the same
 * numbers: 0 with data is a Bluetooth or CDC command, and 1 is SET_CUR to an
 * audio or video interface, or CLEAR_FEATURE, with no data, to a hub.
 */
static __always_inline bool is_stray_dfu_request(const struct __lbm_usb *ctx)
{
	if (ctx->bmRequestType & USB_DIR_IN)
		return false;
	if (ctx->bRequest == DFU_DETACH)
		return !ctx->wLength;
	return ctx->bRequest == DFU_DNLOAD && ctx->wLength && !ctx->has_interface &&
	       (ctx->bmRequestType & USB_RECIP_MASK) != USB_RECIP_ENDPOINT;
}

LBM_FILTER(usb, usb_no_firmware_update_requests, LBM_TX | LBM_USB_CLASS)
{
	if (!is_stray_dfu_request(ctx) || !has_interface_in(ctx, DFU(0), DFU(0xff)) ||
	    lbm_usb_is_one_of(ctx, updatable))
		return LBM_ALLOW;
	return lbm_drop("DFU request");
}
