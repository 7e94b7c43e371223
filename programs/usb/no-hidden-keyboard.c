// SPDX-License-Identifier: GPL-2.0
/*
 * usb/no-hidden-keyboard: storage that also types or networks. If a device has
 * storage in any setting of any configuration, its input, network and wireless
 * interfaces get no driver. The storage goes on working.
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

LBM_PARAM(struct lbm_usb_id[MAX_IDS], known, {},
	  "storage that may type and network: " ID_FORMAT);
LBM_PARAM(bool, serial_ports, true, "storage may have a serial port, as development boards do");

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
	bool types = ctx->bInterfaceClass == USB_CLASS_HID;

	if (!ctx->has_interface || !(types || is_network(ctx)) ||
	    !lbm_usb_has_class(ctx, USB_CLASS_MASS_STORAGE) || lbm_usb_is_one_of(ctx, known))
		return LBM_ALLOW;
	return types ? lbm_drop("storage that types") : lbm_drop("storage that networks");
}
