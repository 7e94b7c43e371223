/* SPDX-License-Identifier: GPL-2.0 */
/* A configuration and all that it holds: USB 3.2, sections 9.6.3 to 9.6.8. */
#pragma once

#include "audio.h"
#include "cdc.h"
#include "chain.h"
#include "hid.h"
#include "video.h"

#define MAX_ENDPOINTS 30
#define ENDPOINT_RESERVED_BITS 0x70

static __always_inline problem check_interface(const struct lbm_usb_descriptor *d,
					       struct walk *walk)
{
	__u8 number = d->bytes[2];
	__u64 bit = 1ULL << (number % 64), *numbers = &walk->interfaces[number / 64];

	REQUIRE(d->bLength >= USB_DT_INTERFACE_SIZE, "interface descriptor is too short");
	REQUIRE(!walk->endpoints_left, "interface has fewer endpoints than it says");
	REQUIRE(d->bytes[4] <= MAX_ENDPOINTS, "interface has more than 30 endpoints");
	walk->interface_count += !(*numbers & bit);
	*numbers |= bit;
	walk->in_interface = true;
	walk->endpoints = 0;
	walk->endpoints_left = d->bytes[4];
	walk->class = d->bytes[5];
	walk->subclass = d->bytes[6];
	walk->protocol = d->bytes[7];
	return NULL;
}

static __always_inline problem check_endpoint(const struct lbm_usb_descriptor *d, struct walk *walk)
{
	__u8 address = d->bytes[2];
	__u32 out = 1U << (address & USB_ENDPOINT_NUMBER_MASK), in = out << 16;
	__u32 bits = address & USB_DIR_IN ? in : out;

	REQUIRE(d->bLength >= USB_DT_ENDPOINT_SIZE, "endpoint descriptor is too short");
	REQUIRE(walk->in_interface, "endpoint is outside any interface");
	REQUIRE(!(address & ENDPOINT_RESERVED_BITS), "endpoint address has reserved bits set");
	REQUIRE(address & USB_ENDPOINT_NUMBER_MASK, "interface claims endpoint 0");
	if ((d->bytes[3] & USB_ENDPOINT_XFERTYPE_MASK) == USB_ENDPOINT_XFER_CONTROL)
		bits = in | out;
	REQUIRE(!(walk->endpoints & bits), "endpoint appears twice in a setting");
	REQUIRE(walk->endpoints_left, "interface has more endpoints than it says");
	walk->endpoints |= bits;
	walk->endpoints_left--;
	return NULL;
}

static __always_inline problem check_class(const struct __lbm_usb *ctx,
					   const struct lbm_usb_descriptor *d,
					   const struct walk *walk)
{
	switch (walk->class) {
	case USB_CLASS_HID:
		return d->bDescriptorType == HID_DT_HID ? check_hid(d->bLength, d->bytes[5]) : NULL;
	case USB_CLASS_AUDIO:
		return check_audio(ctx, d, walk);
	case USB_CLASS_VIDEO:
		return check_video(ctx, d, walk);
	case USB_CLASS_COMM:
	case USB_CLASS_CDC_DATA:
		return check_cdc(d);
	default:
		return NULL;
	}
}

static __noinline problem check_member(const struct __lbm_usb *ctx,
				       const struct lbm_usb_descriptor *d, struct walk *walk)
{
	switch (d->bDescriptorType) {
	case USB_DT_DEVICE:
	case USB_DT_CONFIG:
		return "configuration holds a device or configuration descriptor";
	case USB_DT_INTERFACE:
		return check_interface(d, walk);
	case USB_DT_ENDPOINT:
		return check_endpoint(d, walk);
	case USB_DT_INTERFACE_ASSOCIATION:
		REQUIRE(d->bLength >= USB_DT_INTERFACE_ASSOCIATION_SIZE,
			"interface association is too short");
		REQUIRE(d->bytes[3] && d->bytes[2] + d->bytes[3] <= 256,
			"interface association has an invalid range");
		return NULL;
	case USB_DT_SS_ENDPOINT_COMP:
		REQUIRE(d->bLength >= USB_DT_SS_EP_COMP_SIZE, "endpoint companion is too short");
		REQUIRE(walk->endpoints, "endpoint companion has no endpoint");
		return NULL;
	case USB_DT_SSP_ISOC_ENDPOINT_COMP:
		REQUIRE(d->bLength >= USB_DT_SSP_ISOC_EP_COMP_SIZE,
			"endpoint companion is too short");
		REQUIRE(walk->endpoints, "endpoint companion has no endpoint");
		return NULL;
	default:
		return check_class(ctx, d, walk);
	}
}

static __noinline problem check_configuration(const struct __lbm_usb *ctx, struct memory *memory)
{
	__u32 index = ctx->wValue - (USB_DT_CONFIG << 8);
	struct earlier_read *earlier = NULL;
	struct walk *walk = &memory->walk;
	problem found;

	barrier_var(index);
	if (index < MAX_CONFIGURATIONS)
		earlier = &memory->configurations[index];
	found = check_header(ctx, USB_DT_CONFIG_SIZE, earlier);
	if (found || ctx->data_length < USB_DT_CONFIG_SIZE)
		return found;

	found = check_listed_streams(ctx, walk);
	if (found)
		return found;

	*walk = (struct walk){};
	lbm_usb_for_each_descriptor(ctx, d) {
		found = check_link(ctx, &d, walk);
		if (!found && d.offset && d.size == d.bLength)
			found = check_member(ctx, &d, walk);
		if (found)
			return found;
	}
	if (!is_whole(ctx))
		return NULL;
	REQUIRE(!walk->endpoints_left, "interface has fewer endpoints than it says");
	REQUIRE(walk->interface_count == ctx->data[4],
		"configuration has another number of interfaces than it says");
	return check_unchanged(earlier, walk);
}
