// SPDX-License-Identifier: GPL-2.0
/* What the kernel would know of a device, from the requests and replies so far. */
#include "transfer.h"

static u8 configuration_value(GBytes *configuration)
{
	const struct usb_config_descriptor *header = g_bytes_get_data(configuration, NULL);

	return header->bConfigurationValue;
}

/* Until the capture shows the choice, the first is the likely one. */
static GBytes *active_configuration(const struct device *device)
{
	for (size_t i = 0; i < ARRAY_SIZE(device->configurations); i++) {
		GBytes *configuration = device->configurations[i];

		if (configuration &&
		    (device->active < 0 || configuration_value(configuration) == device->active))
			return configuration;
	}
	return NULL;
}

static void index_interfaces(struct device *device)
{
	const struct usb_interface_descriptor *interface = NULL;
	GBytes *configuration = active_configuration(device);
	gsize left = 0;
	const u8 *at = configuration ? g_bytes_get_data(configuration, &left) : NULL;

	memset(device->by_number, 0, sizeof(device->by_number));
	memset(device->by_endpoint, 0, sizeof(device->by_endpoint));
	memset(device->endpoints, 0, sizeof(device->endpoints));
	for (; at && left >= 2 && at[0] >= 2 && at[0] <= left; left -= at[0], at += at[0]) {
		bool current;

		if (at[1] == USB_DT_INTERFACE)
			interface = at[0] >= USB_DT_INTERFACE_SIZE ? (const void *)at : NULL;
		if (!interface)
			continue;
		/* A setting chosen before the capture began still owns its endpoints. */
		current = interface->bAlternateSetting ==
			  device->settings[interface->bInterfaceNumber];
		if (current || !device->by_number[interface->bInterfaceNumber])
			device->by_number[interface->bInterfaceNumber] = interface;
		if (at[1] == USB_DT_ENDPOINT && at[0] >= USB_DT_ENDPOINT_SIZE &&
		    (current || !device->by_endpoint[at[2]])) {
			device->by_endpoint[at[2]] = interface;
			device->endpoints[at[2]] = (const void *)at;
		}
	}
}

static void learn_configuration(struct device *device, u8 index, const u8 *data, u32 size)
{
	GBytes **known;

	if (index >= ARRAY_SIZE(device->configurations) || size < USB_DT_CONFIG_SIZE)
		return;
	known = &device->configurations[index];
	if (*known && size < le16_at(data + 2) && size <= g_bytes_get_size(*known))
		return;
	g_bytes_unref(*known);
	*known = g_bytes_new(data, size);
	index_interfaces(device);
}

/* Drivers read a string's header first, and only then all of it. */
static void learn_string(char to[LBM_USB_STRING_SIZE], const u8 *data, u32 size, u16 asked)
{
	gunichar2 units[127];
	g_autofree char *text = NULL;
	glong count;

	if (size < 2 || (size < data[0] && size == asked))
		return;
	count = (glong)(max_t(u32, min(size, data[0]), 2) - 2) / 2;
	for (glong i = 0; i < count; i++)
		units[i] = le16_at(data + 2 + 2 * i);
	text = g_utf16_to_utf8(units, count, NULL, NULL, NULL);
	lbm_usb_set_string(to, text ?: "");
}

static void learn_descriptor(struct device *device, const u8 *setup, const u8 *data, u32 size)
{
	u8 type = setup[3], index = setup[2];
	struct __lbm_usb *ctx = &device->ctx;
	u16 asked = le16_at(setup + 6);

	if (size < 2 || data[1] != type)
		return;
	/* The kernel takes the device descriptor from the read after the address is set. */
	if (type == USB_DT_DEVICE && size >= USB_DT_DEVICE_SIZE && ctx->devnum) {
		memcpy(&device->descriptor, data, USB_DT_DEVICE_SIZE);
		lbm_usb_set_descriptor(ctx, &device->descriptor);
	}
	if (type == USB_DT_CONFIG)
		learn_configuration(device, index, data, size);
	if (type != USB_DT_STRING || !index)
		return;
	if (index == ctx->iManufacturer)
		learn_string(ctx->manufacturer, data, size, asked);
	if (index == ctx->iProduct)
		learn_string(ctx->product, data, size, asked);
	if (index == ctx->iSerialNumber)
		learn_string(ctx->serial, data, size, asked);
}

static bool knows_string(u8 index, const char *text)
{
	return !index || *text;
}

/* The hash stays empty if the capture lacks a part of it. */
void descriptors_identify(struct device *device)
{
	g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
	struct __lbm_usb *ctx = &device->ctx;
	bool whole = knows_string(ctx->iProduct, ctx->product) &&
		     knows_string(ctx->iSerialNumber, ctx->serial);
	u8 hashed[LBM_USB_HASHED_SIZE], digest[32];
	g_autofree char *text = NULL;

	ctx->enumerated = true;
	g_checksum_update(checksum, hashed,
			  (gssize)lbm_usb_write_hashed(hashed, ctx->product, ctx->serial,
						       &device->descriptor));
	for (size_t i = 0; i < MIN(ctx->bNumConfigurations, ARRAY_SIZE(device->configurations));
	     i++) {
		GBytes *configuration = device->configurations[i];
		gsize size = 0;
		const u8 *bytes = configuration ? g_bytes_get_data(configuration, &size) : NULL;

		whole &= bytes && size >= le16_at(bytes + 2);
		size = bytes ? MIN(size, le16_at(bytes + 2)) : 0;
		g_checksum_update(checksum, bytes, (gssize)size);
		lbm_usb_list_interfaces(ctx, bytes, size);
	}
	g_checksum_get_digest(checksum, digest, &(gsize){ sizeof(digest) });
	text = g_base64_encode(digest, sizeof(digest));
	strscpy_pad(ctx->hash, whole ? text : "", sizeof(ctx->hash));
}

void descriptors_learn(struct device *device, const u8 *setup, const u8 *data, u32 size)
{
	switch (setup[0] << 8 | setup[1]) {
	case (USB_DIR_IN | USB_RECIP_DEVICE) << 8 | USB_REQ_GET_DESCRIPTOR:
		learn_descriptor(device, setup, data, size);
		break;
	case USB_RECIP_DEVICE << 8 | USB_REQ_SET_ADDRESS:
		device_set_address(device, setup[2]);
		break;
	case USB_RECIP_DEVICE << 8 | USB_REQ_SET_CONFIGURATION:
		device->active = setup[2];
		memset(device->settings, 0, sizeof(device->settings));
		memset(device->admitted, 0, sizeof(device->admitted));
		index_interfaces(device);
		break;
	case USB_RECIP_INTERFACE << 8 | USB_REQ_SET_INTERFACE:
		device->settings[setup[4]] = setup[2];
		index_interfaces(device);
		break;
	default:
		break;
	}
}

const struct usb_interface_descriptor *descriptors_interface(const struct device *device,
							     const struct transfer *transfer)
{
	u8 target;

	if (transfer->endpoint & USB_ENDPOINT_NUMBER_MASK || !transfer->has_setup)
		return device->by_endpoint[transfer->endpoint];
	if (lbm_usb_setup_names_printer(transfer->setup, &target) && device->by_number[target] &&
	    device->by_number[target]->bInterfaceClass == USB_CLASS_PRINTER)
		return device->by_number[target];
	if (lbm_usb_setup_names_interface(transfer->setup, &target))
		return device->by_number[target];
	if (lbm_usb_setup_names_endpoint(transfer->setup, &target))
		return device->by_endpoint[target];
	return NULL;
}
