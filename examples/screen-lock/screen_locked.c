// SPDX-License-Identifier: GPL-2.0
/*
 * While this is loaded, a new USB device gets no driver. lbm-screen-lock loads it
 * for as long as the screen is locked.
 *
 * What the user may need to unlock can come back: hubs, and the input, smart card
 * and Bluetooth interfaces of known devices. A stranger can copy a known ID, and
 * then has those interfaces too, but no disk and no network.
 */
#include <lbm_helpers.h>

#define BLUETOOTH_PROTOCOL 1 /* network adapters share its class */

LBM_LOAD_TIME_PARAM(locked_ms, "devices with a usb.plugtime up to this keep working");
LBM_PARAM(struct lbm_usb_id[32], known, {}, "devices that may return: VENDOR:PRODUCT, with commas");

static __always_inline bool helps_to_unlock(const struct __lbm_usb *ctx)
{
	return ctx->bInterfaceClass == USB_CLASS_HID || ctx->bInterfaceClass == USB_CLASS_CSCID ||
	       (ctx->bInterfaceClass == USB_CLASS_WIRELESS_CONTROLLER &&
		ctx->bInterfaceProtocol == BLUETOOTH_PROTOCOL);
}

LBM_FILTER(usb, screen_locked, LBM_BIND)
{
	if (ctx->plugtime <= locked_ms || ctx->bInterfaceClass == USB_CLASS_HUB)
		return LBM_ALLOW;
	if (helps_to_unlock(ctx) && lbm_usb_is_one_of(ctx, known))
		return LBM_ALLOW;
	return lbm_drop("plugged in while the screen was locked");
}
