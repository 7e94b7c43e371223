/* SPDX-License-Identifier: GPL-2.0 */
/* Which keys a HID report presses. The module and replay both compile this. */
#ifndef LBM_USB_KEYS_H
#define LBM_USB_KEYS_H

#include "packet.h"

#ifdef __KERNEL__
#include <linux/hid.h>
#else
#include "usb/hid_shim.h"
#endif

/* The module and replay each provide this. @keys starts as zeros. False if they cannot tell. */
bool lbm_usb_find_keys(struct lbm_run *run, struct lbm_usb_keys *keys);

bool lbm_usb_may_be_report(const struct urb *urb, enum lbm_usb_pipe pipe, unsigned int dir);
void lbm_usb_read_keys(struct lbm_run *run, const struct hid_report_enum *reports,
		       struct lbm_usb_keys *keys);

/* A report's fields, after its ID. */
struct lbm_hid_data {
	const u8 *bytes;
	u32 size;
};

const struct hid_report *lbm_hid_report(const struct hid_report_enum *reports,
					const struct urb *urb, struct lbm_hid_data *data);
s32 lbm_hid_value(const struct hid_field *field, struct lbm_hid_data data, u32 index);
bool lbm_hid_rolled_over(const struct hid_field *field, struct lbm_hid_data data);

#endif
