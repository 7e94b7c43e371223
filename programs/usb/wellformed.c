// SPDX-License-Identifier: GPL-2.0
/*
 * usb/wellformed: descriptors and status replies must be structurally sound
 * before the USB core or a driver parses them, and must not change between two
 * reads that the kernel takes to be of the same thing.
 *
 * It does not judge what a sound device claims to be, the contents of HID
 * report descriptors (drivers repair many), or class and vendor protocols. A
 * device that enumerated before the pack was loaded has been parsed already.
 */
#include <lbm_helpers.h>

#include "wellformed/bos.h"
#include "wellformed/configuration.h"
#include "wellformed/device.h"
#include "wellformed/hub.h"

/* Some devices answer any request with junk, and a stall is then the right reply. */
static problem check_other(const struct __lbm_usb *ctx, __u8 minimum)
{
	REQUIRE(ctx->data[0] >= minimum, "descriptor is too short for its type");
	REQUIRE(has_all_of(ctx, ctx->data[0]), "reply is shorter than its descriptor");
	return NULL;
}

static problem check_descriptor(const struct __lbm_usb *ctx, struct memory *memory)
{
	__u8 type = ctx->wValue >> 8;

	REQUIRE(has_all_of(ctx, 2), "reply is too short for any descriptor");
	if (ctx->data_length < 2)
		return NULL;
	REQUIRE(ctx->data[1] == type, "reply is not the descriptor that was asked for");
	switch (type) {
	case USB_DT_DEVICE:
		return check_device(ctx, memory);
	case USB_DT_CONFIG:
	case USB_DT_OTHER_SPEED_CONFIG:
		return check_configuration(ctx, memory);
	case USB_DT_BOS:
		return check_bos(ctx, memory);
	default:
		return check_other(ctx, standard_size(type));
	}
}

/* 2 bytes, or 4 for precision time measurement (USB 3.2, 9.4.5). */
static problem check_status(const struct __lbm_usb *ctx)
{
	__u32 size = ctx->wValue == STATUS_TYPE_PTM ? 4 : 2;

	REQUIRE(has_all_of(ctx, size) && ctx->data_length <= size, "status has the wrong size");
	return NULL;
}

static problem check_hid_reply(const struct __lbm_usb *ctx)
{
	REQUIRE(has_all_of(ctx, 6), "reply is shorter than its descriptor");
	if (ctx->data_length < 6)
		return NULL;
	REQUIRE(ctx->data[1] == HID_DT_HID, "reply is not the descriptor that was asked for");
	return check_hid(ctx->data[0], ctx->data[5]) ?: check_other(ctx, 0);
}

static problem check_reply(const struct __lbm_usb *ctx)
{
	struct memory *memory;

	if ((ctx->bmRequestType & USB_TYPE_MASK) == USB_TYPE_CLASS)
		return check_hub_reply(ctx);
	if (ctx->bRequest == USB_REQ_GET_STATUS)
		return check_status(ctx);
	if (ctx->bRequest != USB_REQ_GET_DESCRIPTOR)
		return NULL;
	if (ctx->bInterfaceClass == USB_CLASS_HID && ctx->wValue >> 8 == HID_DT_HID)
		return check_hid_reply(ctx);
	if (ctx->wValue >> 8 > USB_DT_BOS)
		return NULL;
	memory = lbm_state(ctx, struct memory);
	return memory ? check_descriptor(ctx, memory) : NULL;
}

LBM_FILTER(usb, usb_wellformed, LBM_RX | LBM_USB_STANDARD | LBM_USB_CLASS)
{
	problem found;

	/* A stall or an empty reply leaves the kernel nothing to parse. */
	if (!ctx->data_length)
		return LBM_ALLOW;
	found = check_reply(ctx);
	return found ? lbm_drop(found) : LBM_ALLOW;
}
