/* SPDX-License-Identifier: GPL-2.0 */
/* Control requests to a storage device, which is also how CB and CBI carry commands. */
#pragma once

#include "scsi.h"

#define TO_INTERFACE (USB_TYPE_CLASS | USB_RECIP_INTERFACE)
#define INTERFACE_CLASS 5 /* in its descriptor */

enum { REQUEST_COMMAND = 0x00, REQUEST_MAX_LUN = 0xfe, REQUEST_RESET = 0xff };

/* A reset of CB or CBI is a self-test, followed by bytes of 0xff. */
#define COMMAND_RESET (SEND_DIAGNOSTIC << 24 | 0x04ffff)

static bool is_harmless_standard(const struct __lbm_usb *ctx)
{
	if ((ctx->bmRequestType & USB_TYPE_MASK) != USB_TYPE_STANDARD)
		return false;
	if (ctx->bRequest == USB_REQ_SET_SEL)
		return true;
	return !ctx->data_length &&
	       (ctx->bRequest <= USB_REQ_SYNCH_FRAME || ctx->bRequest == USB_REQ_SET_ISOCH_DELAY);
}

static __noinline void learn_interfaces(const struct __lbm_usb *ctx, struct device *device)
{
	lbm_usb_for_each_descriptor(ctx, d)
		if (d.bDescriptorType == USB_DT_INTERFACE && d.size > INTERFACE_CLASS)
			note_interface(device, d.bytes[INTERFACE_CLASS] == USB_CLASS_MASS_STORAGE);
}

static bool succeeded(const struct __lbm_usb *ctx, __u8 type, __u8 request)
{
	return !ctx->status && ctx->bmRequestType == type && ctx->bRequest == request;
}

/* Where a device has other functions, such a request may well be theirs. */
static problem check_device_request(const struct __lbm_usb *ctx, struct device *device)
{
	if (ctx->direction == LBM_TX) {
		REQUIRE(!device->has_storage || device->has_others || is_harmless_standard(ctx),
			"request that may write to a storage device");
	} else if (lbm_usb_gets_descriptor(ctx, USB_DT_CONFIG)) {
		learn_interfaces(ctx, device);
	} else if (succeeded(ctx, USB_RECIP_DEVICE, USB_REQ_SET_CONFIGURATION)) {
		for (int i = 0; i < MAX_PORTS; i++)
			note_reset(&device->ports[i]);
	}
	return NULL;
}

/* A stall is how these transports fail a command, so a drop costs no reset. */
static problem check_control_command(const struct __lbm_usb *ctx, struct port *port)
{
	__u8 opcode = ctx->data[0], lun = ctx->data[1] >> 5;

	port->current = (struct command){ .lun = lun };
	REQUIRE(ctx->data_length >= 2 && ctx->data_length <= CDB_SIZE &&
			(lbm_be32(ctx, 0) == COMMAND_RESET ||
			 only_reads(opcode, ctx->data[1], is_optical(port, lun))),
		"command that may write");
	port->current.reply = reply_to(ctx, opcode);
	return NULL;
}

static problem check_interface_request(const struct __lbm_usb *ctx, struct port *port)
{
	bool is_class = (ctx->bmRequestType & ~USB_DIR_IN) == TO_INTERFACE;

	if (ctx->direction == LBM_RX) {
		if (succeeded(ctx, TO_INTERFACE, REQUEST_RESET))
			note_reset(port);
		return NULL;
	}
	if (ctx->bmRequestType == TO_INTERFACE && ctx->bRequest == REQUEST_COMMAND)
		return check_control_command(ctx, port);
	REQUIRE(is_harmless_standard(ctx) ||
			(is_class && !ctx->data_length &&
			 (ctx->bRequest == REQUEST_MAX_LUN || ctx->bRequest == REQUEST_RESET)),
		"request that may write to a storage device");
	return NULL;
}
