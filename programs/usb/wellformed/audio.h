/* SPDX-License-Identifier: GPL-2.0 */
/* Audio class descriptors: section 4 of USB Audio 1.0, 2.0 and 3.0, and USB MIDI 1.0, section 6. */
#pragma once

#include <linux/usb/audio.h>
#include <linux/usb/midi.h>

#include "common.h"

enum {
	UAC2_EFFECT_UNIT = 7,
	UAC2_PROCESSING_UNIT,
	UAC2_EXTENSION_UNIT,
	UAC2_CLOCK_SOURCE,
	UAC2_CLOCK_SELECTOR,
	UAC2_CLOCK_MULTIPLIER,
	UAC2_RATE_CONVERTER,
};

enum {
	UAC3_MIXER_UNIT = 5,
	UAC3_SELECTOR_UNIT,
	UAC3_FEATURE_UNIT,
	UAC3_EFFECT_UNIT,
	UAC3_PROCESSING_UNIT,
	UAC3_EXTENSION_UNIT,
	UAC3_CLOCK_SOURCE,
	UAC3_CLOCK_SELECTOR,
	UAC3_CLOCK_MULTIPLIER,
};

static __always_inline __u32 uac1_control_size(const struct __lbm_usb *ctx,
					       const struct lbm_usb_descriptor *d)
{
	const __u8 *b = d->bytes;

	switch (d->bDescriptorSubtype) {
	case UAC_HEADER:
		return 8 + b[7];
	case UAC_INPUT_TERMINAL:
		return 12;
	case UAC_OUTPUT_TERMINAL:
		return 9;
	case UAC_MIXER_UNIT:
		return 10 + b[4];
	case UAC_SELECTOR_UNIT:
		return 6 + b[4];
	case UAC_FEATURE_UNIT:
		return 7 + b[5];
	case UAC1_PROCESSING_UNIT:
	case UAC1_EXTENSION_UNIT:
		return 13 + b[6] + byte_at(ctx, d, 11 + b[6]);
	default:
		return 3;
	}
}

static __always_inline __u32 uac2_control_size(const struct lbm_usb_descriptor *d)
{
	const __u8 *b = d->bytes;

	switch (d->bDescriptorSubtype) {
	case UAC_HEADER:
		return 9;
	case UAC_INPUT_TERMINAL:
		return 17;
	case UAC_OUTPUT_TERMINAL:
		return 12;
	case UAC_MIXER_UNIT:
		return 13 + b[4];
	case UAC_SELECTOR_UNIT:
	case UAC2_CLOCK_SELECTOR:
		return 7 + b[4];
	case UAC_FEATURE_UNIT:
		return 10;
	case UAC2_EFFECT_UNIT:
	case UAC2_CLOCK_SOURCE:
	case UAC2_RATE_CONVERTER:
		return 8;
	case UAC2_PROCESSING_UNIT:
		return 16 + b[6];
	case UAC2_EXTENSION_UNIT:
		return 15 + b[6];
	case UAC2_CLOCK_MULTIPLIER:
		return 7;
	default:
		return 3;
	}
}

static __always_inline __u32 uac3_control_size(const struct lbm_usb_descriptor *d)
{
	const __u8 *b = d->bytes;

	switch (d->bDescriptorSubtype) {
	case UAC_HEADER:
		return 10;
	case UAC_INPUT_TERMINAL:
		return 20;
	case UAC_OUTPUT_TERMINAL:
		return 19;
	case UAC3_MIXER_UNIT:
		return 13 + b[4];
	case UAC3_SELECTOR_UNIT:
	case UAC3_CLOCK_SELECTOR:
		return 11 + b[4];
	case UAC3_FEATURE_UNIT:
	case UAC3_CLOCK_MULTIPLIER:
		return 11;
	case UAC3_PROCESSING_UNIT:
		return 9 + b[6];
	case UAC3_EXTENSION_UNIT:
		return 15 + b[6];
	case UAC3_CLOCK_SOURCE:
		return 12;
	default:
		return 3;
	}
}

/* No list of rates means a range, which takes two. */
static __always_inline __u32 uac1_format_size(const __u8 *b)
{
	if (b[3] == UAC_FORMAT_TYPE_II)
		return 9 + 3 * (b[8] ?: 2);
	return b[3] == UAC_FORMAT_TYPE_I || b[3] == UAC_FORMAT_TYPE_III ? 8 + 3 * (b[7] ?: 2) : 4;
}

static __always_inline __u32 audio_streaming_size(const struct lbm_usb_descriptor *d, __u8 version)
{
	if (d->bDescriptorSubtype == UAC_AS_GENERAL)
		return version == UAC_VERSION_3 ? 23 : version == UAC_VERSION_2 ? 16 : 7;
	if (d->bDescriptorSubtype != UAC_FORMAT_TYPE || version == UAC_VERSION_3)
		return 3;
	if (version == UAC_VERSION_2)
		return d->bytes[3] == UAC_FORMAT_TYPE_I ? 6 : 4;
	return uac1_format_size(d->bytes);
}

static __always_inline __u32 midi_size(const struct lbm_usb_descriptor *d)
{
	switch (d->bDescriptorSubtype) {
	case USB_MS_HEADER:
		return USB_DT_MS_HEADER_SIZE;
	case USB_MS_MIDI_IN_JACK:
		return USB_DT_MIDI_IN_SIZE;
	case USB_MS_MIDI_OUT_JACK:
		return 6 + 2 * d->bytes[5];
	default:
		return 3;
	}
}

static __always_inline __u32 audio_interface_size(const struct __lbm_usb *ctx,
						  const struct lbm_usb_descriptor *d,
						  const struct walk *walk)
{
	switch (walk->subclass) {
	case USB_SUBCLASS_AUDIOCONTROL:
		if (walk->protocol == UAC_VERSION_3)
			return uac3_control_size(d);
		return walk->protocol == UAC_VERSION_2 ? uac2_control_size(d) :
							 uac1_control_size(ctx, d);
	case USB_SUBCLASS_AUDIOSTREAMING:
		return audio_streaming_size(d, walk->protocol);
	case USB_SUBCLASS_MIDISTREAMING:
		return midi_size(d);
	default:
		return 3;
	}
}

static __always_inline __u32 audio_endpoint_size(const struct lbm_usb_descriptor *d,
						 const struct walk *walk)
{
	if (walk->subclass == USB_SUBCLASS_MIDISTREAMING)
		return 4 + d->bytes[3];
	if (walk->subclass == USB_SUBCLASS_AUDIOSTREAMING &&
	    d->bDescriptorSubtype == UAC_EP_GENERAL)
		return UAC_ISO_ENDPOINT_DESC_SIZE;
	return 3;
}

static __always_inline problem check_audio(const struct __lbm_usb *ctx,
					   const struct lbm_usb_descriptor *d,
					   const struct walk *walk)
{
	if (d->bDescriptorType == USB_DT_CS_INTERFACE)
		REQUIRE(d->bLength >= audio_interface_size(ctx, d, walk),
			"audio descriptor is too short for its contents");
	if (d->bDescriptorType == USB_DT_CS_ENDPOINT)
		REQUIRE(d->bLength >= audio_endpoint_size(d, walk),
			"audio endpoint descriptor is too short for its contents");
	return NULL;
}
