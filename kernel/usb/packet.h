/* SPDX-License-Identifier: GPL-2.0 */
/* From a URB to a context and a payload. The module and replay both compile this. */
#ifndef LBM_USB_PACKET_H
#define LBM_USB_PACKET_H

#include "lbm_run.h"

#ifdef __KERNEL__
#include <linux/scatterlist.h>
#include <linux/usb.h>
#else
#include "usb/urb_shim.h"
#endif

#include <lbm/usb_abi.h>

#include "context.h"

enum {
	LBM_USB_NEED_LENGTHS = 0x01,
	LBM_USB_NEED_SETUP = 0x02,
	LBM_USB_NEED_URB = 0x04,
	LBM_USB_NEED_TIME = 0x08,
	LBM_USB_NEED_INTERFACE = 0x10,
	LBM_USB_NEED_PAYLOAD = 0x20,
	LBM_USB_NEED_FRAMES = 0x40, /* with any other, on an isochronous endpoint */
	/* A bit for each 8 bytes of data[], up to the last that is read. */
	LBM_USB_NEED_DATA = 0x100,
	LBM_USB_NEED_ALL_DATA = 0xff00,
};

/* Room for lbm_usb_write_hashed(). */
#define LBM_USB_HASHED_SIZE (2UL * LBM_USB_STRING_SIZE + 8 + USB_DT_DEVICE_SIZE)

#define LBM_USB_MAX_TRIAL_FRAMES 4096

/* A packet for LBM_IOC_TRY. Its frames follow, and then @captured bytes of its buffer. */
struct lbm_usb_trial {
	struct __lbm_usb ctx; /* but for data[], which the module fills */
	u32 captured;
	u32 reserved;
	struct lbm_usb_keys keys; /* as replay read them: a trial has no HID driver */
	u32 keys_known;
	struct usb_iso_packet_descriptor frames[];
};

u32 lbm_usb_needs(const u8 *reads, bool pure, unsigned int kind);
enum lbm_usb_pipe lbm_usb_pipe_of(unsigned int kind);
enum lbm_usb_kind lbm_usb_kind_of_pipe(enum lbm_usb_pipe pipe, const struct urb *urb);
void lbm_usb_set_endpoint(struct __lbm_usb *ctx, enum lbm_usb_pipe pipe, u8 address,
			  unsigned int dir);
void lbm_usb_set_descriptor(struct __lbm_usb *ctx, const struct usb_device_descriptor *descriptor);
void lbm_usb_set_interface(struct __lbm_usb *ctx, const struct usb_interface_descriptor *descriptor,
			   const char *driver);
void lbm_usb_set_binding(struct __lbm_usb *ctx, const struct usb_interface_descriptor *descriptor);
void lbm_usb_set_string(char field[LBM_USB_STRING_SIZE], const char *text);
size_t lbm_usb_write_hashed(u8 *to, const char *product, const char *serial,
			    const struct usb_device_descriptor *descriptor);
void lbm_usb_list_interfaces(struct __lbm_usb *ctx, const u8 *configuration, u32 size);
void lbm_usb_copy_identity(struct __lbm_usb *ctx, const struct __lbm_usb *from);
bool lbm_usb_setup_names_interface(const u8 *setup, u8 *number);
bool lbm_usb_setup_names_printer(const u8 *setup, u8 *number);
bool lbm_usb_setup_names_endpoint(const u8 *setup, u8 *address);

u32 lbm_usb_payload_length(const struct urb *urb, enum lbm_usb_pipe pipe, unsigned int dir);
u32 lbm_usb_readable(const struct urb *urb, enum lbm_usb_pipe pipe, unsigned int dir, u32 captured);
bool lbm_usb_copy_start(const struct urb *urb, enum lbm_usb_pipe pipe, unsigned int dir, void *to,
			u32 size);
bool lbm_usb_copy(const struct lbm_run *run, u32 offset, void *to, u32 size);
bool lbm_usb_fill(struct __lbm_usb *ctx, struct lbm_run *run, u32 needs);

/* An enum lbm_usb_kind. @transfer_type is an endpoint's USB_ENDPOINT_XFER_*. */
static __always_inline size_t lbm_usb_kind_of(size_t transfer_type, const struct urb *urb)
{
	const struct usb_ctrlrequest *setup;

	if (transfer_type != USB_ENDPOINT_XFER_CONTROL)
		return transfer_type;
	setup = (const void *)urb->setup_packet;
	if (unlikely(setup->bRequestType & USB_TYPE_MASK))
		return setup->bRequestType & USB_TYPE_VENDOR ? LBM_USB_KIND_VENDOR :
							       LBM_USB_KIND_CLASS;
	return setup->bRequest == USB_REQ_GET_DESCRIPTOR ? LBM_USB_KIND_DESCRIPTOR :
							   LBM_USB_KIND_STANDARD;
}

/* Data goes out with a submission, and comes in with a completion. */
static inline bool lbm_usb_carries_data(const struct urb *urb, unsigned int dir)
{
	return !!(urb->transfer_flags & URB_DIR_IN) == (dir == LBM_RX);
}

static inline u32 lbm_usb_frame_length(const struct usb_iso_packet_descriptor *frame,
				       unsigned int dir)
{
	return dir == LBM_TX ? frame->length : min(frame->actual_length, frame->length);
}

/* Of a transfer that is not isochronous. */
static __always_inline u32 lbm_usb_buffer_length(const struct urb *urb, unsigned int dir)
{
	if (unlikely(!lbm_usb_carries_data(urb, dir)))
		return 0;
	if (dir == LBM_TX)
		return urb->transfer_buffer_length;
	return min(urb->actual_length, urb->transfer_buffer_length);
}

/* The fields that most filters keep to. @length is the payload's. */
static __always_inline void lbm_usb_fill_common(struct __lbm_usb *ctx, struct lbm_run *run,
						const struct urb *urb, int status, u32 length,
						u32 needs)
{
	u32 size = urb->transfer_buffer_length, actual = urb->actual_length;

	run->length = length;
	/* Asking whether these are needed would cost about as much. */
	ctx->transfer_buffer_length = size;
	ctx->actual_length = actual;
	ctx->status = status;
	ctx->data_length = length;
	if (likely(needs & LBM_USB_NEED_SETUP)) {
		u64 setup;

		/* bmRequestType to wLength are laid out as on the wire. */
		memcpy(&setup, urb->setup_packet, sizeof(setup));
		memcpy(ctx->request, &setup, sizeof(setup));
		__builtin_memcpy((u8 *)ctx + offsetof(struct __lbm_usb, bmRequestType), &setup,
				 sizeof(setup));
		le16_to_cpus(&ctx->wValue);
		le16_to_cpus(&ctx->wIndex);
		le16_to_cpus(&ctx->wLength);
	}
}

static_assert(offsetofend(struct __lbm_usb, wLength) - offsetof(struct __lbm_usb, bmRequestType) ==
	      sizeof(struct usb_ctrlrequest));

#endif
