// SPDX-License-Identifier: GPL-2.0
/*
 * usb/charge-only: data on the given ports, and on all behind them. Nothing there
 * gets a driver, or can be used through usbfs. Either of a socket's two ports,
 * USB 2 or USB 3, stands for both.
 *
 * The USB core still reads a device's descriptors, which usb/wellformed guards, and
 * configures it, so that it may draw full current and works once the pack is gone.
 * A hub gets no driver, and so may not power its own ports. Bus numbers follow the
 * order in which controllers start. Thunderbolt, video and power negotiation on a
 * Type-C socket are out of its sight.
 */
#include "common.h"

#define MAX_PORTS 16

LBM_REQUIRED_PARAM(struct lbm_usb_port[MAX_PORTS], ports,
		   "ports as `lbm devices` shows them, such as 1-2, with commas");

static __always_inline int judge(const struct __lbm_usb *ctx)
{
	return lbm_usb_is_behind(ctx, ports) ? lbm_drop("charge-only port") : LBM_ALLOW;
}

LBM_FILTER(usb, usb_charge_only, ANY_USE)
{
	return judge(ctx);
}

/* Of the standard requests that send data, the USB core needs only this one. */
LBM_FILTER(usb, usb_charge_only_standard, LBM_TX | LBM_USB_STANDARD)
{
	if (!ctx->data_length || (ctx->bRequest == USB_REQ_SET_SEL &&
				  ctx->data_length == sizeof(struct usb_set_sel_req)))
		return LBM_ALLOW;
	return judge(ctx);
}
