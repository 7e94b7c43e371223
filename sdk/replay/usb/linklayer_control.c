// SPDX-License-Identifier: GPL-2.0
/* Control transfers on the wire: a setup stage, perhaps a data stage, and a status stage. */
#include "linklayer.h"

static u16 asked(const struct endpoint *endpoint)
{
	return le16_at(endpoint->setup + 6);
}

static void submit(struct endpoint *endpoint)
{
	endpoint_show(endpoint, LBM_USB_PIPE_CONTROL, LBM_TX, asked(endpoint), 0);
}

static void move_device(struct endpoint *from, u8 address)
{
	u8 packet_size = from->packet_size;

	endpoints_forget(from->device);
	endpoints_forget(address);
	endpoint_at(address, 0)->packet_size = packet_size;
}

/* Of one interface, or with -1 of all. */
static void reset_endpoints(u8 address, int interface)
{
	const struct device *device = device_at(WIRE_BUS, address);

	for (int direction = USB_DIR_OUT; direction <= USB_DIR_IN; direction += USB_DIR_IN) {
		for (int number = 1; number <= USB_ENDPOINT_NUMBER_MASK; number++) {
			const struct usb_interface_descriptor *owner =
				device ? device->by_endpoint[direction | number] : NULL;

			if (interface < 0 || (owner && owner->bInterfaceNumber == interface))
				endpoint_reset(endpoint_at(address, direction | number));
		}
	}
}

static void take_effect(struct endpoint *endpoint)
{
	const u8 *setup = endpoint->setup;

	switch (setup[0] << 8 | setup[1]) {
	case USB_RECIP_DEVICE << 8 | USB_REQ_SET_ADDRESS:
		move_device(endpoint, setup[2] & 0x7f);
		break;
	case USB_RECIP_DEVICE << 8 | USB_REQ_SET_CONFIGURATION:
		reset_endpoints(endpoint->device, -1);
		break;
	case USB_RECIP_INTERFACE << 8 | USB_REQ_SET_INTERFACE:
		reset_endpoints(endpoint->device, setup[4]);
		break;
	case USB_RECIP_ENDPOINT << 8 | USB_REQ_CLEAR_FEATURE:
		if (setup[4] & USB_ENDPOINT_NUMBER_MASK)
			endpoint_reset(endpoint_at(endpoint->device, setup[4]));
		break;
	default:
		break;
	}
}

static void complete(struct endpoint *endpoint, u32 length, int status)
{
	if (length > asked(endpoint))
		status = -EOVERFLOW;
	endpoint->stage = STAGE_IDLE;
	endpoint_show(endpoint, LBM_USB_PIPE_CONTROL, LBM_RX, min(length, asked(endpoint)), status);
	if (!status)
		take_effect(endpoint);
}

static void take_setup(struct endpoint *endpoint, const struct payload *payload)
{
	if (payload->size != sizeof(endpoint->setup)) {
		endpoint_lose(endpoint, LACK_START);
		return;
	}
	if (endpoint_repeats(endpoint, payload) && !endpoint->acknowledged)
		return;
	endpoint_discard(endpoint);
	endpoint_remember(endpoint, payload);
	memcpy(endpoint->setup, payload->bytes, sizeof(endpoint->setup));
	if (!asked(endpoint))
		endpoint->stage = STAGE_STATUS;
	else
		endpoint->stage = endpoint->setup[0] & USB_DIR_IN ? STAGE_READING : STAGE_WRITING;
	if (endpoint->stage != STAGE_WRITING)
		submit(endpoint);
}

static bool is_packet_size(u32 size)
{
	return size == 8 || size == 16 || size == 32 || size == 64;
}

static bool reads_device_descriptor(const struct endpoint *endpoint)
{
	const u8 *setup = endpoint->setup;

	return setup[0] == USB_DIR_IN && setup[1] == USB_REQ_GET_DESCRIPTOR &&
	       setup[3] == USB_DT_DEVICE;
}

static void take_reply(struct endpoint *endpoint, const struct payload *payload)
{
	u32 at = offsetof(struct usb_device_descriptor, bMaxPacketSize0);

	if (reads_device_descriptor(endpoint) && !endpoint_buffered(endpoint) && payload->size > at)
		endpoint->packet_size = is_packet_size(payload->bytes[at]) ? payload->bytes[at] : 0;
	if (endpoint_append(endpoint, payload) &&
	    (endpoint_buffered(endpoint) >= asked(endpoint) || !is_packet_size(payload->size) ||
	     payload->size < endpoint->packet_size))
		complete(endpoint, endpoint_buffered(endpoint), 0);
}

/* The status stage has come with no packet that was clearly the reply's last. */
static void end_reply(struct endpoint *endpoint)
{
	u32 length = endpoint_buffered(endpoint);
	/* A host that has yet to learn the packet size takes the first packet for a short one. */
	bool first_read = reads_device_descriptor(endpoint) && length == endpoint->packet_size;

	if (length && (!endpoint->packet_size || first_read))
		complete(endpoint, length, 0);
	else
		endpoint_lose(endpoint, LACK_PACKET);
}

static void take_request_data(struct endpoint *endpoint, const struct payload *payload)
{
	if (endpoint_append(endpoint, payload) && endpoint_buffered(endpoint) >= asked(endpoint)) {
		endpoint->stage = STAGE_STATUS;
		submit(endpoint);
	}
}

void control_payload(struct endpoint *endpoint, const struct payload *payload)
{
	bool in = payload->token == PID_IN;

	if (payload->token == PID_SETUP) {
		take_setup(endpoint, payload);
	} else if (endpoint->stage == STAGE_IDLE) {
		if (payload->size && !endpoint_repeats(endpoint, payload))
			note_lack(endpoint, LACK_START);
	} else if (endpoint->stage == STAGE_STATUS) {
		if (in)
			complete(endpoint, asked(endpoint), 0);
	} else if (endpoint->stage == STAGE_READING && !in) {
		end_reply(endpoint);
	} else if (endpoint->stage == STAGE_WRITING && in) {
		endpoint_lose(endpoint, LACK_PACKET);
	} else if (endpoint_advance(endpoint, payload) && endpoint->stage != STAGE_IDLE) {
		(in ? take_reply : take_request_data)(endpoint, payload);
	}
}

void control_stall(struct endpoint *endpoint)
{
	if (endpoint->stage == STAGE_WRITING)
		submit(endpoint);
	if (endpoint->stage != STAGE_IDLE)
		complete(endpoint, endpoint_buffered(endpoint), -EPIPE);
}
