/* SPDX-License-Identifier: GPL-2.0 */
/* The HID descriptor: HID 1.11, section 6.2.1. */
#pragma once

#include "common.h"

#define HID_DT_HID 0x21

static __always_inline problem check_hid(__u8 length, __u8 count)
{
	REQUIRE(count && length == 6 + 3 * count,
		"HID descriptor's length disagrees with its count");
	return NULL;
}
