/* SPDX-License-Identifier: GPL-2.0 */
/* Parameters that list devices: 0xVVVVPPPP for a product, or 0xVVVV for all of a vendor's. */
#ifndef LISTED_H
#define LISTED_H

#include <lbm_helpers.h>

#define MAX_LISTED 16

static __always_inline bool is_listed(const struct __lbm_usb *ctx, const volatile __u32 *list)
{
	__u32 vendor = ctx->idVendor, product = vendor << 16 | ctx->idProduct;

	for (int i = 0; i < MAX_LISTED; i++)
		if (vendor && (list[i] == vendor || list[i] == product))
			return true;
	return false;
}

#endif
