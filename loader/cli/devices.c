// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "attached.h"

static const char usage[] =
	"usage: lbm devices [--json]\n\n"
	"Shows each USB device below its hub, its interfaces, and the filter and rule\n"
	"behind each one's verdict:\n\n"
	"  allow         it can be used\n"
	"  block         it gets no driver, and no program can claim it\n"
	"  drop          it is not blocked, but a filter drops its packets\n"
	"  unauthorized  something other than LBM, such as USBGuard, keeps it out\n"
	"  mixed         the device's interfaces differ\n";

static json_t *describe_verdict(const struct part *part)
{
	struct lbm_ruling_status ruling = { "", "" };
	const char *verdict = "allow";

	part_ruling(part, NULL, &ruling);
	if (part->status.refused)
		verdict = "block";
	else if (part->status.unauthorized)
		verdict = "unauthorized";
	else if (part->status.stalled || ruling.drops)
		verdict = "drop";
	return need(json_pack("{ss ss so so}", "name", part->name, "verdict", verdict, "filter",
			      json_text(ruling.filter), "rule", json_text(ruling.reason)));
}

static json_t *json_codes(uint32_t codes)
{
	return json_sprintf("%02x:%02x:%02x", codes >> 16, codes >> 8 & 0xff, codes & 0xff);
}

static json_t *describe_interface(const struct part *interface)
{
	json_t *object = describe_verdict(interface);
	uint32_t codes = part_number(interface, "usb.bInterfaceClass", 0) << 16 |
			 part_number(interface, "usb.bInterfaceSubClass", 0) << 8 |
			 part_number(interface, "usb.bInterfaceProtocol", 0);

	json_object_update_new(object, json_pack("{si so ss so}", "number",
						 part_number(interface, "usb.bInterfaceNumber", 0),
						 "id", json_codes(codes), "class",
						 interface_class_name(interface), "driver",
						 json_text(part_text(interface, "usb.driver"))));
	return object;
}

static json_t *describe_device(const struct part *device)
{
	static const char *const texts[] = { "usb.manufacturer", "usb.product",
					     "usb.serial",	 "usb.hash",
					     "usb.parent_hash",	 "usb.connect_type" };
	json_t *object = describe_verdict(device), *interfaces = need(json_array());

	json_object_set_new(object, "id", json_string(device_id(device)));
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		json_object_set_new(object, texts[i] + strlen("usb."),
				    json_text(part_text(device, texts[i])));
	for (size_t i = 0; i < device->interface_count; i++) {
		json_t *interface = describe_interface(&device->interfaces[i]);
		json_t *verdict = json_object_get(interface, "verdict");

		if (!i)
			json_object_set(object, "verdict", verdict);
		else if (!json_equal(verdict, json_object_get(object, "verdict")))
			json_object_set_new(object, "verdict", json_string("mixed"));
		json_array_append_new(interfaces, interface);
	}
	json_object_set_new(object, "interfaces", interfaces);
	return object;
}

static void add_row(json_t *rows, json_t *part, int depth, const char *what)
{
	json_t *row = need(json_copy(part));

	json_object_set_new(row, "device",
			    json_sprintf("%*s%s", 2 * depth, "",
					 json_string_value(json_object_get(part, "name"))));
	json_object_set(row, "what", json_object_get(part, what));
	json_array_append_new(rows, row);
}

static void print_tree(const json_t *devices)
{
	static const char *const columns[] = { "device", "id",	   "what", "verdict",
					       "driver", "filter", "rule", NULL };
	json_t *rows = need(json_array()), *device, *interface;
	size_t d, i;

	json_array_foreach(devices, d, device) {
		int depth = 0;

		for (const char *at = json_string_value(json_object_get(device, "name")); *at; at++)
			depth += *at == '.';
		add_row(rows, device, depth, "product");
		json_array_foreach(json_object_get(device, "interfaces"), i, interface)
			add_row(rows, interface, depth + 1, "class");
	}
	print_table(rows, columns);
	json_decref(rows);
}

int command_devices(int argc, char **argv)
{
	bool json = wants_json(argc, argv, 0, usage);
	json_t *devices = need(json_array());
	struct lbm_kernel *kernel;
	struct attached attached;

	check(lbm_kernel_open(&kernel), false);
	attached = attached_read(kernel);
	lbm_kernel_close(kernel);
	for (size_t i = 0; i < attached.count; i++)
		json_array_append_new(devices, describe_device(&attached.devices[i]));
	if (json)
		print_json(json_incref(devices));
	else if (attached.count)
		print_tree(devices);
	else
		puts("No USB devices are attached.");
	json_decref(devices);
	return EXIT_SUCCESS;
}
