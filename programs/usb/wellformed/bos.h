/* SPDX-License-Identifier: GPL-2.0 */
/* The binary object store: USB 3.2, section 9.6.2. */
#pragma once

#include "chain.h"

static __always_inline __u32 capability_size(const struct lbm_usb_descriptor *d)
{
	switch (d->bDescriptorSubtype) {
	case USB_CAP_TYPE_EXT:
		return USB_DT_USB_EXT_CAP_SIZE;
	case USB_SS_CAP_TYPE:
		return USB_DT_USB_SS_CAP_SIZE;
	case CONTAINER_ID_TYPE:
	case 5: /* platform */
		return 20;
	case USB_SSP_CAP_TYPE:
		return 16 + 4 * (d->bytes[4] & USB_SSP_SUBLINK_SPEED_ATTRIBS);
	default:
		return 3;
	}
}

static __noinline problem check_bos(const struct __lbm_usb *ctx, struct memory *memory)
{
	problem found = check_header(ctx, USB_DT_BOS_SIZE, &memory->bos);
	struct walk *walk = &memory->walk;

	if (found || ctx->data_length < USB_DT_BOS_SIZE)
		return found;
	*walk = (struct walk){};
	lbm_usb_for_each_descriptor(ctx, d) {
		found = check_link(ctx, &d, walk);
		if (found)
			return found;
		if (!d.offset || d.size < d.bLength)
			continue;
		REQUIRE(d.bDescriptorType == USB_DT_DEVICE_CAPABILITY,
			"BOS holds something other than a capability");
		REQUIRE(d.bLength >= capability_size(&d), "capability is too short for its type");
		walk->count++;
	}
	if (!is_whole(ctx))
		return NULL;
	REQUIRE(walk->count >= ctx->data[4], "BOS has fewer capabilities than it says");
	return check_unchanged(&memory->bos, walk);
}
