/* SPDX-License-Identifier: (LGPL-2.1 OR BSD-2-Clause) */
/* The helpers that lbm_usb offers. Filters get them through <lbm_helpers.h>. */
#ifndef LBM_USB_ABI_H
#define LBM_USB_ABI_H

#include <lbm/abi.h>

/* Numbered as an endpoint's transfer types, with control split by its request. */
enum lbm_usb_kind {
	LBM_USB_KIND_VENDOR, /* and the reserved type of request */
	LBM_USB_KIND_ISOCHRONOUS,
	LBM_USB_KIND_BULK,
	LBM_USB_KIND_INTERRUPT,
	LBM_USB_KIND_DESCRIPTOR, /* the standard GET_DESCRIPTOR */
	LBM_USB_KIND_STANDARD, /* the other standard requests */
	LBM_USB_KIND_CLASS,
};

/* A place in a payload that is a chain of descriptors. Zero is before the first. */
struct lbm_usb_descriptor {
	__u32 offset; /* of this descriptor in the payload */
	__u32 size; /* its bytes that are present: less than bLength if it is cut */
	union {
		__u8 bytes[64]; /* its first bytes, then zeros */
		struct {
			__u8 bLength;
			__u8 bDescriptorType;
			__u8 bDescriptorSubtype;
		};
	};
};

/* One frame of an isochronous transfer. The payload is all frames, end to end. */
struct lbm_usb_frame {
	__u32 offset;
	__u32 length;
	__s32 status;
};

#define LBM_USB_NAMED_KEYS 6

/*
 * What a HID report would do to the keys of a PC keyboard, F13 and above aside.
 * Media keys, a telephone's, and buttons of any kind are not among them.
 */
struct lbm_usb_keys {
	__u32 pressed; /* keys that go down */
	__u32 held; /* keys that stay down */
	__u32 before; /* keys that earlier reports with this ID left down */
	__u32 modifiers; /* Ctrl, Shift, Alt and Meta keys that are down; they count only here */
	__u32 usages[LBM_USB_NAMED_KEYS]; /* of the first that are pressed, as page << 16 | ID */
	__u16 report_id;
	__u8 is_input; /* it goes to an input device or a vendor's driver, not only to programs */
	__u8 joined_late; /* replay: the capture lacks the descriptor, so plugtime is not real */
};

LBM_KFUNC _Bool lbm_usb_next_descriptor(struct lbm_usb_descriptor *descriptor);
LBM_KFUNC _Bool lbm_usb_get_frame(__u32 index, struct lbm_usb_frame *frame);
LBM_KFUNC void lbm_usb_change_byte(__u32 offset, __u8 mask, __u8 bits);
LBM_KFUNC void lbm_usb_get_keys(struct lbm_usb_keys *keys);

#endif
