/* SPDX-License-Identifier: GPL-2.0 */
#pragma once

#include <lbm_helpers.h>

#include "../../require.h"

#define STATUS_TYPE_PTM 1
#define MAX_CONFIGURATIONS 8 /* that the kernel reads */

/* What an earlier read of a configuration or of the BOS showed. */
struct earlier_read {
	__u16 total;
	__u8 count;
	bool has_header;
	bool has_digest;
	__u64 digest;
};

/* A walk's progress. It is here because the verifier would try each value of a local. */
struct walk {
	__u64 digest;
	__u64 interfaces[4]; /* a bit for each number */
	__u64 streams; /* a bit for each number, modulo 64, that a video header lists */
	__u64 bad_as_streams;
	__u32 endpoints; /* of this setting, a bit for each address */
	__u16 interface_count;
	__u16 count;
	bool in_interface;
	__u8 endpoints_left;
	__u8 number, class, subclass, protocol;
};

struct memory {
	__u8 configuration_count;
	struct earlier_read configurations[MAX_CONFIGURATIONS];
	struct earlier_read bos;
	struct walk walk;
};

/* Whether the reply has @size bytes, or as many of them as the host asked for. */
static __always_inline bool has_all_of(const struct __lbm_usb *ctx, __u32 size)
{
	return ctx->data_length >= size || ctx->data_length >= ctx->wLength;
}

/* A byte of the descriptor at a place that it names itself, or 0 past its end. */
static __always_inline __u8 byte_at(const struct __lbm_usb *ctx, const struct lbm_usb_descriptor *d,
				    __u32 index)
{
	return index < d->size ? lbm_u8(ctx, d->offset + index) : 0;
}

/* USB 3.2, section 9.6. Longer is allowed: the host ignores the rest. */
static __always_inline __u8 standard_size(__u8 type)
{
	switch (type) {
	case USB_DT_INTERFACE:
		return USB_DT_INTERFACE_SIZE;
	case USB_DT_ENDPOINT:
		return USB_DT_ENDPOINT_SIZE;
	case USB_DT_DEVICE_QUALIFIER:
		return sizeof(struct usb_qualifier_descriptor);
	case USB_DT_INTERFACE_ASSOCIATION:
		return USB_DT_INTERFACE_ASSOCIATION_SIZE;
	default:
		return 2;
	}
}
