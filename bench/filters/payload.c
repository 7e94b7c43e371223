// SPDX-License-Identifier: GPL-2.0
/* A filter that has to run on every bulk packet. */
#include <lbm_helpers.h>

LBM_FILTER(usb, payload, LBM_RX | LBM_USB_BULK)
{
	return ctx->data[0] == 0x77 ? LBM_DROP : LBM_ALLOW;
}
