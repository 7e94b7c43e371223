/* SPDX-License-Identifier: GPL-2.0 */
#pragma once

#include <lbm_helpers.h>

#define MAX_IDS 16
#define ID_FORMAT "VENDOR:PRODUCT[:SERIAL] or VENDOR:*, with commas"

/*
 * An interface's binding, and every packet that is more than USB's housekeeping.
 * Binding goes by the default setting, but a packet by the one in use.
 */
#define ANY_USE                                                                        \
	(LBM_BIND | LBM_ALL | LBM_USB_INTERRUPT | LBM_USB_BULK | LBM_USB_ISOCHRONOUS | \
	 LBM_USB_CLASS | LBM_USB_VENDOR)

/* As usb.interfaces has them. */
#define CODES(class, subclass, protocol) ((class) << 16 | (subclass) << 8 | (protocol))

static __always_inline __u32 interface_codes(const struct __lbm_usb *ctx)
{
	return CODES(ctx->bInterfaceClass, ctx->bInterfaceSubClass, ctx->bInterfaceProtocol);
}

/* In any setting of any configuration. */
static __always_inline bool has_interface_in(const struct __lbm_usb *ctx, __u32 first, __u32 last)
{
	return lbm_any(ctx, interfaces, ctx->interface_count, first, last);
}
