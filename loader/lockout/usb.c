// SPDX-License-Identifier: GPL-2.0
/* What a USB keyboard, disk, network adapter or hub does in ordinary use. */
#include <glob.h>
#include <stdlib.h>

#include "lockout.h"
#include "tool.h"
#include "usb/packet.h"

#define BLOCK_SIZE 512
#define PROTOCOL_UAS 0x62
#define SCSI_READ_10 0x28
#define SCSI_WRITE_10 0x2a
#define KEY_A_USAGE 0x070004

struct interface {
	struct rehearsal *rehearsal;
	struct __lbm_usb ctx;
	const char *folder;
};

static void show(const struct interface *interface, enum lbm_usb_pipe pipe, u8 endpoint,
		 unsigned int direction, const u8 *data, u32 size, bool must_stay)
{
	bool has_data = direction == (endpoint & USB_DIR_IN ? LBM_RX : LBM_TX);
	struct lbm_usb_trial *packet = need(calloc(1, sizeof(*packet) + size));
	struct __lbm_usb *ctx = &packet->ctx;

	*ctx = interface->ctx;
	ctx->pipe = pipe;
	ctx->endpoint = endpoint;
	ctx->direction = direction;
	ctx->setup_packet = false;
	ctx->time = rehearsal_time();
	ctx->transfer_flags = endpoint & USB_DIR_IN ? URB_DIR_IN : 0;
	ctx->transfer_buffer_length = size;
	ctx->actual_length = direction == LBM_RX ? size : 0;
	if (direction == LBM_BIND)
		memset(ctx->driver, 0, sizeof(ctx->driver));
	packet->captured = has_data ? size : 0;
	if (packet->captured)
		memcpy(packet->frames, data, size);
	packet->keys_known = true;
	if (ctx->bInterfaceClass == USB_CLASS_HID && direction == LBM_RX)
		packet->keys = (struct lbm_usb_keys){ .pressed = 1, .usages = { KEY_A_USAGE } };
	rehearse(interface->rehearsal, "usb", packet, sizeof(*packet) + packet->captured,
		 must_stay);
	free(packet);
}

/* On each of the interface's endpoints of that type and direction. */
static void transfer(const struct interface *interface, enum lbm_usb_pipe pipe, u8 in,
		     const u8 *data, u32 size, bool must_stay)
{
	char *pattern = text_of("%s/ep_%c?", interface->folder, in ? '8' : '0');
	glob_t found = {};

	glob(pattern, 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		u8 endpoint = strtoul(strrchr(found.gl_pathv[i], '_') + 1, NULL, 16);
		char *type = attribute(found.gl_pathv[i], "type");

		if (!strcmp(type, pipe == LBM_USB_PIPE_BULK ? "Bulk" : "Interrupt")) {
			show(interface, pipe, endpoint, LBM_TX, data, size, must_stay);
			show(interface, pipe, endpoint, LBM_RX, data, size, must_stay);
		}
		free(type);
	}
	globfree(&found);
	free(pattern);
}

static void bulk(const struct interface *interface, u8 in, const u8 *data, u32 size)
{
	transfer(interface, LBM_USB_PIPE_BULK, in, data, size, true);
}

/* One block. Which of UAS's pipes is which does not show in sysfs, so it gets only the command. */
static void run_scsi(const struct interface *interface, u8 opcode)
{
	static const u8 block[BLOCK_SIZE], status[13] = { 'U', 'S', 'B', 'S', 1 };
	u8 in = opcode == SCSI_READ_10 ? USB_DIR_IN : 0;
	const u8 wrapper[31] = {
		'U', 'S', 'B', 'C', 1, [9] = BLOCK_SIZE >> 8, [12] = in, [14] = 10, opcode, [23] = 1
	};
	const u8 unit[32] = { 1, [3] = 1, [16] = opcode, [24] = 1 };

	if (interface->ctx.bInterfaceProtocol == PROTOCOL_UAS) {
		bulk(interface, 0, unit, sizeof(unit));
		if (in)
			bulk(interface, in, block, sizeof(block));
		return;
	}
	bulk(interface, 0, wrapper, sizeof(wrapper));
	bulk(interface, in, block, sizeof(block));
	bulk(interface, USB_DIR_IN, status, sizeof(status));
}

/* A binding is judged by the default setting, and packets by the one in use, such as UAS. */
static void take_current_setting(struct interface *interface)
{
	struct __lbm_usb *ctx = &interface->ctx;

	ctx->bAlternateSetting = attribute_number(interface->folder, "bAlternateSetting", 10);
	ctx->bInterfaceClass = attribute_number(interface->folder, "bInterfaceClass", 16);
	ctx->bInterfaceSubClass = attribute_number(interface->folder, "bInterfaceSubClass", 16);
	ctx->bInterfaceProtocol = attribute_number(interface->folder, "bInterfaceProtocol", 16);
}

static void use(struct interface *interface, const struct vital *vital)
{
	static const u8 key_press[8] = { [2] = KEY_A_USAGE & 0xff }, port_change[] = { 2 },
			frame[64];

	show(interface, LBM_USB_PIPE_CONTROL, 0, LBM_BIND, NULL, 0, false);
	take_current_setting(interface);
	if (interface->ctx.bInterfaceClass == USB_CLASS_HUB) {
		transfer(interface, LBM_USB_PIPE_INTERRUPT, USB_DIR_IN, port_change,
			 sizeof(port_change), false);
	} else if (vital->kind == VITAL_DISK) {
		run_scsi(interface, SCSI_READ_10);
		if (vital->is_written)
			run_scsi(interface, SCSI_WRITE_10);
	} else if (interface->ctx.bInterfaceClass == USB_CLASS_HID) {
		transfer(interface, LBM_USB_PIPE_INTERRUPT, USB_DIR_IN, key_press,
			 sizeof(key_press), false);
	} else {
		bulk(interface, 0, frame, sizeof(frame));
		bulk(interface, USB_DIR_IN, frame, sizeof(frame));
	}
}

/* The interface's folder if @path lies in it, or depends on it; else NULL. */
static char *folder_if_needed(const struct __lbm_usb *ctx, const char *path)
{
	char *device = text_of("/sys/bus/usb/devices/%s", ctx->port),
	     *real = realpath(device, NULL);
	char *folder = NULL, *configuration, *driver;
	size_t length = real ? strlen(real) : 0;

	free(device);
	if (!real || strncmp(path, real, length) != 0 || path[length] != '/') {
		free(real);
		return NULL;
	}
	configuration = attribute(real, "bConfigurationValue");
	folder = text_of("%s/%s:%s.%u/", real, ctx->port, configuration, ctx->bInterfaceNumber);
	/* A network driver, and Bluetooth's, claims more interfaces than the one it hangs from. */
	driver = text_of("%.*s/driver/%s:%s.%u",
			 (int)(length + 1 + strcspn(path + length + 1, "/")), path, ctx->port,
			 configuration, ctx->bInterfaceNumber);
	if (ctx->bInterfaceClass != USB_CLASS_HUB && strncmp(path, folder, strlen(folder)) != 0 &&
	    (ctx->bInterfaceClass == USB_CLASS_HID ||
	     ctx->bInterfaceClass == USB_CLASS_MASS_STORAGE || !is_same_file(driver, folder))) {
		free(folder);
		folder = NULL;
	}
	free(driver);
	free(configuration);
	free(real);
	return folder;
}

void rehearse_usb(struct rehearsal *rehearsal, const struct vital *vital, const char *path)
{
	struct lbm_ruling_status ruling;
	const struct __lbm_usb *ctx;

	for (size_t i = 0; rehearsal->usb && (ctx = lbm_parts_context(rehearsal->usb, i)); i++) {
		char *folder = ctx->has_interface ? folder_if_needed(ctx, path) : NULL;

		rehearsal->peer++;
		if (folder)
			use(&(struct interface){ rehearsal, *ctx, folder }, vital);
		for (size_t r = 0; folder && lbm_parts_ruling(rehearsal->usb, i, r, &ruling); r++)
			rehearsal->is_cut_off |= ruling.drops;
		free(folder);
	}
}
