// SPDX-License-Identifier: GPL-2.0
/*
 * usb/trusted-input: input from devices that are not trusted. What is attached
 * when the pack is loaded is trusted until it is unplugged, through reset and
 * resume; a copy of it that comes later is not. The parameters trust more.
 *
 * A keyboard that is plugged in again, or switched away and back, is new: list it.
 * Anyone can copy a listed identity, unless grace_ms ends that, or swap a device
 * for its copy while the machine sleeps. To trust all that is attached by now,
 * unload the pack first: replacing it keeps its time. Every HID interface counts as
 * input, a security key's too, and no other does, though some drivers make keys of
 * a vendor's own protocol.
 */
#include "common.h"

LBM_LOAD_TIME_PARAM(loaded_ms, "every device with a usb.plugtime up to this is trusted");
LBM_PARAM(struct lbm_usb_id[MAX_IDS], trusted, {}, "devices that may come later: " ID_FORMAT);
LBM_PARAM(__u32, grace_ms, 0,
	  "how much later they may come, or 0 for no limit. With none listed, any device may "
	  "come that much later, as a policy loaded at boot needs");

LBM_FILTER(usb, usb_trusted_input, ANY_USE)
{
	bool by_identity = trusted[0].given;

	if (ctx->bInterfaceClass != USB_CLASS_HID || ctx->plugtime <= loaded_ms)
		return LBM_ALLOW;
	if (by_identity && !lbm_usb_is_one_of(ctx, trusted))
		return lbm_drop("input device is not listed");
	if (grace_ms ? ctx->plugtime - loaded_ms > grace_ms : !by_identity)
		return lbm_drop("input device was plugged in too late");
	return LBM_ALLOW;
}
