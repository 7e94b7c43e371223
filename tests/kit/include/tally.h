/* SPDX-License-Identifier: GPL-2.0 */
#pragma once

#include <linux/types.h>

#define TALLY_REASON "not counted"

struct sighting {
	__u64 time;
	__u32 length;
	__u32 frames;
	__u64 number;
};
