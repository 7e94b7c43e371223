/* SPDX-License-Identifier: GPL-2.0 */
/* Video class descriptors: UVC 1.5, sections 3.7 and 3.9, and its payload specifications. */
#pragma once

#include <linux/usb/video.h>

#include "common.h"

static __always_inline __u32 video_control_size(const struct __lbm_usb *ctx,
						const struct lbm_usb_descriptor *d)
{
	const __u8 *b = d->bytes;

	switch (d->bDescriptorSubtype) {
	case UVC_VC_HEADER:
		return 12 + b[11];
	case UVC_VC_INPUT_TERMINAL:
		return (b[4] | b[5] << 8) == UVC_ITT_CAMERA ? 15 + b[14] : 8;
	case UVC_VC_OUTPUT_TERMINAL:
		return 9;
	case UVC_VC_SELECTOR_UNIT:
		return 6 + b[4];
	case UVC_VC_PROCESSING_UNIT:
		return 9 + b[7];
	case UVC_VC_EXTENSION_UNIT:
		return 24 + b[21] + byte_at(ctx, d, 22 + b[21]);
	default:
		return 3;
	}
}

/* No list of intervals means a range, which takes three. */
static __always_inline __u32 video_frame_size(__u8 intervals)
{
	return 26 + 4 * (intervals ?: 3);
}

static __always_inline __u32 video_streaming_size(const struct lbm_usb_descriptor *d)
{
	const __u8 *b = d->bytes;

	switch (d->bDescriptorSubtype) {
	case UVC_VS_INPUT_HEADER:
		return 13 + b[3] * b[12];
	case UVC_VS_OUTPUT_HEADER:
		return 8 + (d->bLength > 8 ? 1 + b[3] * b[8] : 0);
	case UVC_VS_STILL_IMAGE_FRAME:
		return 5 + 4 * b[4];
	case UVC_VS_FORMAT_UNCOMPRESSED:
		return 27;
	case UVC_VS_FORMAT_FRAME_BASED:
		return 28;
	case UVC_VS_FORMAT_MJPEG:
		return 11;
	case UVC_VS_FORMAT_DV:
		return 9;
	case UVC_VS_FRAME_UNCOMPRESSED:
	case UVC_VS_FRAME_MJPEG:
		return video_frame_size(b[25]);
	case UVC_VS_FRAME_FRAME_BASED:
		return video_frame_size(b[21]);
	case UVC_VS_COLORFORMAT:
		return 6;
	default:
		return 3;
	}
}

static __always_inline problem check_video(const struct __lbm_usb *ctx,
					   const struct lbm_usb_descriptor *d,
					   const struct walk *walk)
{
	if (d->bDescriptorType != USB_DT_CS_INTERFACE)
		return NULL;
	if (walk->subclass == UVC_SC_VIDEOCONTROL)
		REQUIRE(d->bLength >= video_control_size(ctx, d),
			"video control descriptor is too short for its contents");
	if (walk->subclass == UVC_SC_VIDEOSTREAMING) {
		REQUIRE(d->bLength >= video_streaming_size(d),
			"video streaming descriptor is too short for its contents");
		REQUIRE(d->bDescriptorSubtype != UVC_VS_UNDEFINED,
			"video streaming descriptor has the undefined subtype");
	}
	return NULL;
}
