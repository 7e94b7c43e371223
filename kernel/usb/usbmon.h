/* SPDX-License-Identifier: GPL-2.0 */
/* usbmon's binary record, as Documentation/usb/usbmon.rst gives it. */
#ifndef LBM_USBMON_H
#define LBM_USBMON_H

#include "packet.h"

#define LBM_USBMON_LINK_TYPE 220 /* with the long header */

/* In the recorder's byte order, which libwiretap turns into the reader's. */
struct usbmon_record {
	u64 id;
	char event;
	u8 pipe;
	u8 endpoint;
	u8 address;
	u16 bus;
	char no_setup;
	char no_data;
	u64 seconds;
	s32 microseconds;
	s32 status;
	u32 length;
	u32 captured;
	union {
		struct usb_ctrlrequest setup;
		struct {
			s32 error_count;
			u32 frames;
		};
	};
	/* In the long header only: */
	s32 interval;
	s32 start_frame;
	u32 flags;
	u32 frames_captured;
};

/* An isochronous record has these before its data. */
struct usbmon_frame {
	s32 status;
	u32 offset;
	u32 length;
	u32 padding;
};

#endif
