/* SPDX-License-Identifier: GPL-2.0 */
/* The device descriptor: USB 3.2, section 9.6.1. */
#pragma once

#include "common.h"

static problem check_device(const struct __lbm_usb *ctx, struct memory *memory)
{
	__u8 packet_size = ctx->data[7], count = ctx->data[17];
	__u8 known = memory->configuration_count ?: ctx->bNumConfigurations;

	REQUIRE(ctx->data[0] >= USB_DT_DEVICE_SIZE, "device descriptor is too short");
	/* The host's first read guesses the packet size, and a smaller packet ends it. */
	REQUIRE(has_all_of(ctx, USB_DT_DEVICE_SIZE) || ctx->data_length == 8 ||
			ctx->data_length == 16,
		"reply is shorter than a device descriptor");
	REQUIRE(ctx->data_length < 8 || packet_size == 8 || packet_size == 16 ||
			packet_size == 32 || packet_size == 64 || packet_size == 9,
		"endpoint 0 has an invalid packet size");
	if (ctx->data_length >= USB_DT_DEVICE_SIZE) {
		REQUIRE(count, "device has no configuration");
		/* The kernel's array of configurations keeps its first size. */
		REQUIRE(!known || count <= known, "number of configurations grew on a re-read");
		memory->configuration_count = known ?: count;
	}

	/* A reset starts so, and after one the kernel looks for new firmware itself. */
	__builtin_memset(memory->configurations, 0, sizeof(memory->configurations));
	memory->bos = (struct earlier_read){};
	return NULL;
}
