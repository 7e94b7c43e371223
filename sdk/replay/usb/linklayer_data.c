// SPDX-License-Identifier: GPL-2.0
/*
 * Bulk, interrupt and isochronous transfers on the wire. It does not show a URB's
 * size, so a bulk transfer runs until a short packet, and the others are one
 * interval's data each.
 */
#include "linklayer.h"

/* The command wrapper of the Bulk-Only Transport, for mass storage. */
enum { BULK_ONLY = 0x50, COMMAND_SIZE = 31, AT_DATA_LENGTH = 8, AT_DIRECTION = 12 };

static const struct usb_endpoint_descriptor *descriptor_of(const struct endpoint *endpoint)
{
	const struct device *device = device_at(WIRE_BUS, endpoint->device);
	const struct usb_endpoint_descriptor *descriptor =
		device ? device->endpoints[endpoint->address] : NULL;

	return descriptor && !usb_endpoint_xfer_control(descriptor) ? descriptor : NULL;
}

static void show(struct endpoint *endpoint, unsigned int dir, u32 length, int status)
{
	const struct usb_endpoint_descriptor *descriptor = descriptor_of(endpoint);

	if (descriptor)
		endpoint_show(endpoint, lbm_usb_pipe_of(usb_endpoint_type(descriptor)), dir, length,
			      status);
}

/* A disk's data ends with no short packet, but its command has told the length. */
static void expect_storage_data(const struct endpoint *endpoint)
{
	const struct device *device = device_at(WIRE_BUS, endpoint->device);
	const struct usb_interface_descriptor *interface = device->by_endpoint[endpoint->address];
	const u8 *command;

	if (interface->bInterfaceClass != USB_CLASS_MASS_STORAGE ||
	    interface->bInterfaceProtocol != BULK_ONLY ||
	    endpoint_buffered(endpoint) != COMMAND_SIZE)
		return;
	command = endpoint->bytes->data;
	for (int number = 1; number <= USB_ENDPOINT_NUMBER_MASK; number++) {
		u8 address = (command[AT_DIRECTION] & USB_DIR_IN) | number;

		if (device->by_endpoint[address] == interface && !memcmp(command, "USBC", 4))
			endpoint_at(endpoint->device, address)->expected =
				le32_at(command + AT_DATA_LENGTH);
	}
}

static void submit_read(struct endpoint *endpoint, const struct usb_endpoint_descriptor *descriptor)
{
	if (!endpoint->submitted)
		show(endpoint, LBM_TX, endpoint->expected ?: (u32)usb_endpoint_maxp(descriptor), 0);
}

static void submit_write(struct endpoint *endpoint)
{
	endpoint->sent = endpoint_buffered(endpoint);
	endpoint->expected = 0;
	expect_storage_data(endpoint);
	show(endpoint, LBM_TX, endpoint->sent, 0);
}

static void complete_with_buffer(struct endpoint *endpoint, int status)
{
	endpoint->expected = 0;
	show(endpoint, LBM_RX, endpoint_buffered(endpoint), status);
}

void data_poll(struct endpoint *endpoint)
{
	const struct usb_endpoint_descriptor *descriptor = descriptor_of(endpoint);

	if (descriptor && (endpoint->aligned || !usb_endpoint_xfer_bulk(descriptor)))
		submit_read(endpoint, descriptor);
}

static bool is_high_bandwidth(const struct usb_endpoint_descriptor *descriptor)
{
	return usb_endpoint_xfer_isoc(descriptor) && usb_endpoint_maxp_mult(descriptor) > 1;
}

static bool ends_transfer(const struct endpoint *endpoint,
			  const struct usb_endpoint_descriptor *descriptor,
			  const struct payload *payload)
{
	if (usb_endpoint_xfer_bulk(descriptor))
		return payload->size < (u32)usb_endpoint_maxp(descriptor) ||
		       (endpoint->expected &&
			endpoint_buffered(endpoint) + payload->size >= endpoint->expected);
	/* The packets of one microframe count down to DATA0. */
	if (is_high_bandwidth(descriptor) && payload->token == PID_IN)
		return payload->pid == PID_DATA0;
	return !payload->continues;
}

/* False for a retry. An isochronous endpoint has none, so damage there is a loss. */
static bool is_new(struct endpoint *endpoint, const struct usb_endpoint_descriptor *descriptor,
		   const struct payload *payload)
{
	if (usb_endpoint_xfer_isoc(descriptor)) {
		if (endpoint->damaged)
			endpoint_lose(endpoint, LACK_CRC);
		return true;
	}
	if (payload->continues || endpoint_advance(endpoint, payload))
		return true;
	if (usb_endpoint_xfer_int(descriptor))
		endpoint_discard(endpoint);
	return false;
}

void data_payload(struct endpoint *endpoint, const struct payload *payload)
{
	const struct usb_endpoint_descriptor *descriptor = descriptor_of(endpoint);
	bool bulk, ends;

	if (!descriptor) {
		endpoint_lose(endpoint, LACK_DESCRIPTOR);
		return;
	}
	if (!is_new(endpoint, descriptor, payload))
		return;
	bulk = usb_endpoint_xfer_bulk(descriptor);
	ends = ends_transfer(endpoint, descriptor, payload);
	if (!endpoint->aligned && (bulk || payload->split || is_high_bandwidth(descriptor))) {
		note_lack(endpoint, LACK_START);
		endpoint->aligned = ends;
		return;
	}
	if (bulk && !ends && !endpoint->expected)
		note_lack(endpoint, LACK_END);

	if (payload->token == PID_IN)
		submit_read(endpoint, descriptor);
	else
		endpoint->submitted = false;
	if (!endpoint_append(endpoint, payload) || !ends)
		return;
	if (payload->token == PID_IN) {
		complete_with_buffer(endpoint, 0);
		return;
	}
	submit_write(endpoint);
	if (usb_endpoint_xfer_isoc(descriptor))
		data_acknowledge(endpoint);
}

void data_acknowledge(struct endpoint *endpoint)
{
	if (endpoint->submitted && !(endpoint->address & USB_DIR_IN))
		show(endpoint, LBM_RX, endpoint->sent, 0);
}

void data_stall(struct endpoint *endpoint)
{
	/* The rest of a write that is cut off never reaches the wire. */
	if (!endpoint->submitted && endpoint_buffered(endpoint))
		endpoint_lose(endpoint, LACK_PACKET);
	if (endpoint->submitted)
		complete_with_buffer(endpoint, -EPIPE);
}
