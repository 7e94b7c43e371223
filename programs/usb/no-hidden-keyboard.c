// SPDX-License-Identifier: GPL-2.0
/*
 * usb/no-hidden-keyboard: storage that also types or networks. If a device has
 * storage in any setting of any configuration, its input, network and wireless
 * interfaces get no driver, or no report through. The storage goes on working.
 *
 * It cannot know that a device which shows no storage looks like a flash drive,
 * as when it returns as a plain keyboard or holds a hub: usb/trusted-input stops
 * those. Interfaces of a vendor's own class pass, and some drivers take one for a
 * network by the device's identity. The keyboard of a remote console that also
 * offers virtual media is stopped like any other, so list it as known.
 */
#include "common.h"

/* Abstract control, with no protocol or a set of AT commands. With 0xff it is RNDIS. */
#define FIRST_SERIAL CODES(USB_CLASS_COMM, 2, 0)
#define LAST_SERIAL CODES(USB_CLASS_COMM, 2, 6)
#define ACTIVESYNC CODES(USB_CLASS_MISC, 1, 1)
#define RNDIS(protocol) CODES(USB_CLASS_MISC, 4, protocol)
#define IRDA(protocol) CODES(USB_CLASS_APP_SPEC, 2, protocol)

LBM_PARAM(struct lbm_usb_id[MAX_IDS], known, {}, "storage that may type and network: " ID_FORMAT);
LBM_PARAM(bool, serial_ports, true, "storage may have a serial port, as development boards do");
LBM_PARAM(bool, raw_hid, true,
	  "storage may have a HID interface that only programs read, as debug probes do");

static __always_inline bool is_suspect(const struct __lbm_usb *ctx)
{
	return lbm_usb_has_class(ctx, USB_CLASS_MASS_STORAGE) && !lbm_usb_is_one_of(ctx, known);
}

/* What a plain HID interface is shows only once its driver has it. Some make keys without usbhid. */
static __always_inline bool may_be_raw_hid(const struct __lbm_usb *ctx)
{
	return raw_hid && interface_codes(ctx) == CODES(USB_CLASS_HID, 0, 0) &&
	       (!ctx->driver[0] || lbm_streq(ctx->driver, "usbhid") ||
		lbm_streq(ctx->driver, "usbfs"));
}

static __always_inline bool is_network(const struct __lbm_usb *ctx)
{
	/* btusb goes by the device's class too, whatever the interface claims to be. */
	if (ctx->bDeviceClass == USB_CLASS_WIRELESS_CONTROLLER)
		return ctx->bInterfaceClass != USB_CLASS_MASS_STORAGE ||
		       lbm_streq(ctx->driver, "btusb");
	switch (interface_codes(ctx)) {
	case FIRST_SERIAL ... LAST_SERIAL:
		return !serial_ports;
	case ACTIVESYNC:
	case RNDIS(0)... RNDIS(0xff):
	case IRDA(0)... IRDA(0xff):
		return true;
	default:
		break;
	}
	/* A network's driver needs its control interface too, so this one can be spared. */
	if (ctx->bInterfaceClass == USB_CLASS_CDC_DATA)
		return !serial_ports || !has_interface_in(ctx, FIRST_SERIAL, LAST_SERIAL);
	return ctx->bInterfaceClass == USB_CLASS_COMM ||
	       ctx->bInterfaceClass == USB_CLASS_WIRELESS_CONTROLLER;
}

LBM_FILTER(usb, usb_no_hidden_keyboard, ANY_USE)
{
	bool types = ctx->bInterfaceClass == USB_CLASS_HID && !may_be_raw_hid(ctx);

	if (!ctx->has_interface || !(types || is_network(ctx)) || !is_suspect(ctx))
		return LBM_ALLOW;
	return types ? lbm_drop("storage that types") : lbm_drop("storage that networks");
}

/* Apart, so that other endpoints keep one verdict. */
LBM_FILTER(usb, usb_no_hidden_keyboard_reports, LBM_RX | LBM_USB_INTERRUPT | LBM_USB_CLASS)
{
	struct lbm_usb_keys keys = {};

	if (!may_be_raw_hid(ctx) || !is_suspect(ctx))
		return LBM_ALLOW;
	lbm_usb_get_keys(&keys);
	return keys.is_input ? lbm_drop("storage that types") : LBM_ALLOW;
}
