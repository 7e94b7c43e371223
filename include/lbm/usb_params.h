/* SPDX-License-Identifier: (LGPL-2.1 OR BSD-2-Clause) */
/* Types for the parameters of USB filters, which liblbm reads from text. */
#ifndef LBM_USB_PARAMS_H
#define LBM_USB_PARAMS_H

#include <linux/types.h>

/* 046d:c31c, as lsusb shows it, or 046d:* for all of a vendor's. Either may end in :SERIAL. */
struct lbm_usb_id {
	__u8 given; /* 0 in the rest of a list */
	__u8 any_product;
	__u16 vendor;
	__u16 product;
	char serial[128]; /* empty for any */
};

/* 1-2 or 1-2.4, as usb.port has it. */
struct lbm_usb_port {
	char name[24];
};

#endif
