// SPDX-License-Identifier: GPL-2.0
#include <lbm_helpers.h>

LBM_PARAM(__u16, vendor, 0x413c, "vendor whose input devices may talk");

LBM_FILTER(usb, trusted_keyboard, LBM_RX | LBM_USB_INTERRUPT)
{
	if (ctx->bInterfaceClass == USB_CLASS_HID && ctx->idVendor != vendor)
		return lbm_drop("input from an untrusted vendor");
	return LBM_ALLOW;
}
