/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LBM_USB_REPORTS_H
#define LBM_USB_REPORTS_H

#include "transfer.h"
#include "usb/keys.h"

/* The input reports of a report descriptor. NULL if it is malformed, or absurdly large. */
struct hid_report_enum *reports_parse(const u8 *descriptor, size_t size);
void reports_free(struct hid_report_enum *reports);

#endif
