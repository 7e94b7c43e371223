/* SPDX-License-Identifier: GPL-2.0 */
/* Video class descriptors: UVC 1.5, sections 3.7 and 3.9, and its payload specifications. */
#pragma once

#include <linux/usb/video.h>

#include "common.h"

#define MAX_STREAMS 32 /* of interfaces that the kernel reads; a longer list counts as all */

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

static __always_inline problem check_stream(const struct lbm_usb_descriptor *d)
{
	REQUIRE(d->bLength >= video_streaming_size(d),
		"video streaming descriptor is too short for its contents");
	REQUIRE(d->bDescriptorSubtype != UVC_VS_UNDEFINED,
		"video streaming descriptor has the undefined subtype");
	return NULL;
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
	return walk->subclass == UVC_SC_VIDEOSTREAMING ? check_stream(d) : NULL;
}

/* With no branch in its loop, for the verifier's sake. */
static __noinline void note_streams(const struct __lbm_usb *ctx, const struct lbm_usb_descriptor *d,
				    struct walk *walk)
{
	__u64 count = d->bytes[11], present = count < MAX_STREAMS ? (1ULL << count) - 1 : ~0ULL;
	__u8 numbers[MAX_STREAMS];

	lbm_read(ctx, d->offset + 12, numbers, sizeof(numbers));
	barrier_var(present);
	for (int i = 0; i < MAX_STREAMS; i++)
		walk->streams |= (present >> i & 1) << (numbers[i] % 64);
	if (count > MAX_STREAMS)
		walk->streams = ~0ULL;
}

static __noinline void note_for_streams(const struct __lbm_usb *ctx,
					const struct lbm_usb_descriptor *d, struct walk *walk)
{
	if (d->bDescriptorType == USB_DT_INTERFACE) {
		walk->number = d->bytes[2];
		walk->class = d->bytes[5];
		walk->subclass = d->bytes[6];
	} else if (d->bDescriptorType != USB_DT_CS_INTERFACE) {
		return;
	} else if (walk->subclass == UVC_SC_VIDEOSTREAMING) {
		if (check_stream(d))
			walk->bad_as_streams |= 1ULL << (walk->number % 64);
	} else if ((walk->class == USB_CLASS_VIDEO || walk->class == USB_CLASS_VENDOR_SPEC) &&
		   walk->subclass == UVC_SC_VIDEOCONTROL &&
		   d->bDescriptorSubtype == UVC_VC_HEADER && d->bLength >= 12 + d->bytes[11]) {
		note_streams(ctx, d, walk);
	}
}

/*
 * uvcvideo takes any interface that a header lists for a stream, whatever class it
 * claims. In the main walk, this would multiply the verifier's work.
 */
static __noinline problem check_listed_streams(const struct __lbm_usb *ctx, struct walk *walk)
{
	__u8 header[] = { USB_DT_CS_INTERFACE, UVC_VC_HEADER };

	if (!lbm_find_payload(0, ctx->data_length, header, sizeof(header)))
		return NULL;
	*walk = (struct walk){};
	lbm_usb_for_each_descriptor(ctx, d)
		note_for_streams(ctx, &d, walk);
	REQUIRE(!(walk->streams & walk->bad_as_streams),
		"an interface that is listed as a video stream has a malformed descriptor");
	return NULL;
}
