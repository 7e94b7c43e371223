// SPDX-License-Identifier: GPL-2.0
/*
 * USB-1 and USB-2 of the LBM paper (IEEE S&P 2019, section V-A), for comparison
 * only: they drop traffic of good devices. The paper prints USB-1, and says that
 * USB-2 checks GET_STATUS in the same way.
 */
#include <lbm_helpers.h>

#ifndef USB_2_WANTS
#define USB_2_WANTS (LBM_RX | LBM_USB_OTHER_STANDARD)
#endif

LBM_FILTER(usb, usb_1, LBM_RX | LBM_USB_DESCRIPTOR)
{
	return ctx->setup_packet != 0 && ctx->request[0] == 0x80 && ctx->request[1] == 0x06 &&
	       (ctx->actual_length < 2 || ctx->request[3] != ctx->data[1] ||
		(ctx->request[3] == 1 && (ctx->data[0] != 18 || ctx->actual_length != 18)) ||
		(ctx->request[3] == 2 && (ctx->data[0] < 9 || ctx->actual_length < 9)) ||
		(ctx->request[3] == 3 && (ctx->data[0] < 4 || ctx->actual_length < 4)));
}

LBM_FILTER(usb, usb_2, USB_2_WANTS)
{
	return ctx->setup_packet != 0 && ctx->request[0] == 0x80 && ctx->request[1] == 0x00 &&
	       ctx->actual_length != 4;
}
