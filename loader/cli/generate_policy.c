// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "attached.h"
#include "device_policy.h"

static const char usage[] =
	"usage: lbm generate-policy [-o FILE]\n\n"
	"Prints rules that allow the attached USB devices, at any port, and no others.\n"
	"What is blocked now stays so. Save them in " DEVICES_LASTING ", and then\n"
	"run `lbm load " DEVICES_PACK "`.\n\n"
	"  -o, --output FILE  write them there, and make its folder\n";

static bool is_kept_out(const struct part *part)
{
	return part->status.refused || part->status.unauthorized || part->status.stalled;
}

static bool is_all_kept_out(const struct part *device)
{
	for (size_t i = 0; i < device->interface_count; i++)
		if (!is_kept_out(&device->interfaces[i]))
			return false;
	return device->interface_count || is_kept_out(device);
}

/* Of devices that are just alike, the first that is in use speaks for all. */
static bool is_covered(const struct attached *attached, const struct part *device)
{
	for (const struct part *other = attached->devices;
	     other < attached->devices + attached->count; other++)
		if (are_twins(device, other) && !is_all_kept_out(other) &&
		    (other < device || is_all_kept_out(device)))
			return true;
	return false;
}

static void write_device(FILE *out, const struct part *device)
{
	const char *serial = part_text(device, "usb.serial");
	bool kept_out = is_all_kept_out(device);

	fprintf(out, "\n# %s%s%s, seen at %s", device_title(device), *serial ? ", serial " : "",
		printable(serial), device->name);
	for (size_t i = 0; i < device->interface_count; i++)
		fprintf(out, "%s%s", i ? ", " : ": ", interface_class_name(&device->interfaces[i]));
	fputc('\n', out);
	for (size_t i = 0; !kept_out && i < device->interface_count; i++)
		if (is_kept_out(&device->interfaces[i]))
			fprintf(out, "drop %s\n",
				condition_for(device, false, &device->interfaces[i]));
	fprintf(out, "%s usb.idVendor == 0x%04x && usb.idProduct == 0x%04x &&\n      %s\n",
		kept_out ? "drop " : "allow", part_number(device, "usb.idVendor", 0),
		part_number(device, "usb.idProduct", 0), condition_for(device, false, NULL));
}

void deliver_policy(const char *path, const char *text)
{
	if (path) {
		make_folder_of(path);
		output_write(path, text);
	} else {
		fputs(text, stdout);
	}
}

int command_generate_policy(int argc, char **argv)
{
	static const struct option options[] = {
		{ "output", required_argument, NULL, 'o' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	const char *path = NULL;
	struct lbm_kernel *kernel;
	struct attached attached;
	size_t size;
	char *text;
	int option;
	FILE *out;

	while ((option = getopt_long(argc, argv, "ho:", options, NULL)) != -1) {
		if (option != 'o')
			end_with_usage(usage, option);
		path = optarg;
	}
	if (optind < argc)
		die_of_usage(usage, "unexpected argument %s", argv[optind]);
	check(lbm_kernel_open(&kernel), false);
	attached = attached_read(kernel);
	lbm_kernel_close(kernel);

	out = need(open_memstream(&text, &size));
	fputs("# The devices that `lbm generate-policy` found. A hash covers a device's product,\n"
	      "# serial number and descriptors; without it, a rule covers the whole model.\n",
	      out);
	for (size_t i = 0; i < attached.count; i++)
		if (!is_covered(&attached, &attached.devices[i]))
			write_device(out, &attached.devices[i]);
	fputs("\n# Every other device, but for plain hubs.\ndefault drop\n", out);
	fclose(out);
	deliver_policy(path, text);
	free(text);
	return EXIT_SUCCESS;
}
