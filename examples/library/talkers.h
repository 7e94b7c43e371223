/* SPDX-License-Identifier: GPL-2.0 */
#ifndef TALKERS_H
#define TALKERS_H

#include <linux/types.h>

struct talker {
	__u16 vendor;
	__u16 product;
};

#endif
