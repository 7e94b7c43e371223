// SPDX-License-Identifier: GPL-2.0
/*
 * usb/media-keys-only: a headset, speaker or microphone that types. Its volume,
 * playback and telephone buttons work, but no key of a PC keyboard, whatever
 * usage it comes by. This holds for every device with an audio interface, unless
 * that is for MIDI alone as on some keyboards, and for the listed devices.
 *
 * A device that returns with no audio and another identity is a keyboard like any
 * other. Pointers, and keys that launch programs or power off, are not stopped, nor
 * keys that a driver decodes from a vendor's own protocol, as for Logitech's
 * receivers. A keyboard that is also a sound card must be listed as exempt.
 */
#include "common.h"

#include <linux/usb/audio.h>

LBM_PARAM(struct lbm_usb_id[MAX_IDS], devices, {}, "other devices that may not type: " ID_FORMAT);
LBM_PARAM(struct lbm_usb_id[MAX_IDS], exempt, {}, "audio devices that may type: " ID_FORMAT);

static __always_inline bool has_audio(const struct __lbm_usb *ctx, __u8 subclass)
{
	return has_interface_in(ctx, CODES(USB_CLASS_AUDIO, subclass, 0),
				CODES(USB_CLASS_AUDIO, subclass, 0xff));
}

static __always_inline bool has_sound(const struct __lbm_usb *ctx)
{
	/* It could be among those that the list has no room for. */
	if (ctx->interface_count > sizeof(ctx->interfaces) / sizeof(*ctx->interfaces))
		return true;
	return lbm_usb_has_class(ctx, USB_CLASS_AUDIO) &&
	       (has_audio(ctx, USB_SUBCLASS_AUDIOSTREAMING) ||
		!has_audio(ctx, USB_SUBCLASS_MIDISTREAMING));
}

LBM_FILTER(usb, usb_media_keys_only, LBM_RX | LBM_USB_INTERRUPT | LBM_USB_CLASS)
{
	struct lbm_usb_keys keys = {};

	if (!lbm_usb_is_one_of(ctx, devices) && (!has_sound(ctx) || lbm_usb_is_one_of(ctx, exempt)))
		return LBM_ALLOW;
	lbm_usb_get_keys(&keys);
	return keys.pressed || keys.modifiers ? lbm_drop("a key that is no media key") : LBM_ALLOW;
}
