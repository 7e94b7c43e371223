/* SPDX-License-Identifier: GPL-2.0 */
/* The hub descriptor: USB 2.0, section 11.23.2.1, and USB 3.2, section 10.15.2.1. */
#pragma once

#include <linux/usb/ch11.h>

#include "common.h"

static problem check_hub_reply(const struct __lbm_usb *ctx)
{
	__u8 type = ctx->wValue >> 8;

	if (ctx->bmRequestType != (USB_DIR_IN | USB_RT_HUB) ||
	    ctx->bRequest != USB_REQ_GET_DESCRIPTOR ||
	    (type != USB_DT_HUB && type != USB_DT_SS_HUB))
		return NULL;
	/* The map of removable ports has a bit for each, after a reserved one. */
	REQUIRE(has_all_of(ctx, type == USB_DT_SS_HUB ?
					USB_DT_SS_HUB_SIZE :
					USB_DT_HUB_NONVAR_SIZE + ctx->data[2] / 8 + 1),
		"hub descriptor is too short for its ports");
	return NULL;
}
