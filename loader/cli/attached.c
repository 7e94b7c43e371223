// SPDX-License-Identifier: GPL-2.0
#include "attached.h"

#include <linux/usb/ch9.h>

#include "parser.h"

static const void *field_of(const struct part *part, const char *field, size_t *size)
{
	const void *value = lbm_parts_field(part->all, part->index, field, size);

	if (!value)
		die("the running lbm_usb lacks %s; load the module that came with this program",
		    field);
	return value;
}

const char *part_text(const struct part *part, const char *field)
{
	return field_of(part, field, &(size_t){ 0 });
}

uint32_t part_number(const struct part *part, const char *field, size_t index)
{
	size_t size;
	const void *value = field_of(part, field, &size);

	if (size < sizeof(uint32_t))
		return size == 1 ? *(const uint8_t *)value : *(const uint16_t *)value;
	return index < size / sizeof(uint32_t) ? ((const uint32_t *)value)[index] : 0;
}

bool part_ruling(const struct part *part, const char *ignored, struct lbm_ruling_status *ruling)
{
	struct lbm_ruling_status each;
	bool found = false;

	for (size_t i = 0; lbm_parts_ruling(part->all, part->index, i, &each); i++) {
		if ((ignored && !strcmp(each.filter, ignored)) ||
		    (found && (ruling->refuses || ruling->drops)))
			continue;
		*ruling = each;
		found = true;
	}
	return found;
}

static int by_port(const void *a, const void *b)
{
	return strverscmp(((const struct part *)a)->name, ((const struct part *)b)->name);
}

struct attached attached_read(struct lbm_kernel *kernel)
{
	struct attached attached = {};
	struct lbm_parts *all;
	struct part part = {};

	check(lbm_kernel_parts(kernel, "usb", &all), false);
	for (part.all = all; lbm_parts_status(all, part.index, &part.status); part.index++) {
		const char *port = part_text(&part, "usb.port");

		if (!part_number(&part, "usb.enumerated", 0))
			continue;
		if (!part_number(&part, "usb.has_interface", 0)) {
			part.name = text_of("%s", port);
			APPEND(attached.devices, attached.count, part);
		} else if (attached.count) {
			struct part *device = &attached.devices[attached.count - 1];

			part.name = text_of("%s:%u", port,
					    part_number(&part, "usb.bInterfaceNumber", 0));
			APPEND(device->interfaces, device->interface_count, part);
		}
	}
	if (attached.count)
		qsort(attached.devices, attached.count, sizeof(part), by_port);
	return attached;
}

char *device_id(const struct part *device)
{
	return text_of("%04x:%04x", part_number(device, "usb.idVendor", 0),
		       part_number(device, "usb.idProduct", 0));
}

char *device_title(const struct part *device)
{
	const char *product = part_text(device, "usb.product");

	return printable(text_of("%s%s%s", device_id(device), *product ? " " : "", product));
}

const char *interface_class_name(const struct part *interface)
{
	static const char *const names[UINT8_MAX + 1] = {
		[USB_CLASS_AUDIO] = "audio",
		[USB_CLASS_COMM] = "network or modem",
		[USB_CLASS_HID] = "input",
		[USB_CLASS_STILL_IMAGE] = "imaging",
		[USB_CLASS_PRINTER] = "printer",
		[USB_CLASS_MASS_STORAGE] = "storage",
		[USB_CLASS_HUB] = "hub",
		[USB_CLASS_CDC_DATA] = "network or modem data",
		[USB_CLASS_CSCID] = "smart card",
		[USB_CLASS_VIDEO] = "video",
		[USB_CLASS_BILLBOARD] = "billboard",
		[USB_CLASS_WIRELESS_CONTROLLER] = "wireless",
		[USB_CLASS_VENDOR_SPEC] = "vendor's own",
	};

	return names[(uint8_t)part_number(interface, "usb.bInterfaceClass", 0)] ?: "other";
}

char *condition_for(const struct part *device, bool at_its_port, const struct part *interface)
{
	char *condition = text_of("usb.hash == \"%s\"", part_text(device, "usb.hash"));

	if (at_its_port)
		condition = text_of("%s && usb.port == \"%s\"", condition, device->name);
	if (!interface)
		return condition;
	/* In another configuration, that number may be something else. */
	return text_of("%s && usb.bInterfaceNumber == %u && usb.bInterfaceClass == 0x%02x",
		       condition, part_number(interface, "usb.bInterfaceNumber", 0),
		       part_number(interface, "usb.bInterfaceClass", 0));
}

bool are_twins(const struct part *device, const struct part *other)
{
	return device != other &&
	       !strcmp(part_text(device, "usb.hash"), part_text(other, "usb.hash"));
}
