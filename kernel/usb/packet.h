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

#include "context.h"

enum {
	LBM_USB_NEED_LENGTHS = 0x01,
	LBM_USB_NEED_SETUP = 0x02,
	LBM_USB_NEED_URB = 0x04,
	LBM_USB_NEED_TIME = 0x08,
	LBM_USB_NEED_INTERFACE = 0x10,
	/* A bit for each 8 bytes of data[], up to the last that is read. */
	LBM_USB_NEED_DATA = 0x100,
	LBM_USB_NEED_MORE_DATA = 0xfe00,
};

#define LBM_USB_MAX_TRIAL_FRAMES 4096

/* A packet for LBM_IOC_TRY. Its frames follow, and then @captured bytes of its buffer. */
struct lbm_usb_trial {
	struct __lbm_usb ctx; /* but for data[], which the module fills */
	u32 captured;
	u32 reserved;
	struct usb_iso_packet_descriptor frames[];
};

u32 lbm_usb_needs(const u8 *reads, unsigned int kind);
void lbm_usb_set_endpoint(struct __lbm_usb *ctx, enum lbm_usb_pipe pipe, u8 address,
			  unsigned int dir);
void lbm_usb_set_descriptor(struct __lbm_usb *ctx, const struct usb_device_descriptor *descriptor);
void lbm_usb_set_interface(struct __lbm_usb *ctx, const struct usb_interface_descriptor *descriptor,
			   const char *driver);
bool lbm_usb_setup_names_interface(const u8 *setup, u8 *number);
bool lbm_usb_setup_names_endpoint(const u8 *setup, u8 *address);

u32 lbm_usb_frames_length(const struct urb *urb, unsigned int dir);
u32 lbm_usb_readable(const struct urb *urb, enum lbm_usb_pipe pipe, unsigned int dir, u32 captured);
bool lbm_usb_copy(const struct lbm_run *run, u32 offset, void *to, u32 size);
bool lbm_usb_fill_data(struct __lbm_usb *ctx, struct lbm_run *run, u32 needs);
void lbm_usb_fill_urb(struct __lbm_usb *ctx, const struct urb *urb);

static inline enum lbm_usb_pipe lbm_usb_pipe_of(unsigned int transfer_type)
{
	/* A table of 2-bit entries, by USB_ENDPOINT_XFER_*. */
	const unsigned int pipes = LBM_USB_PIPE_CONTROL | LBM_USB_PIPE_ISOCHRONOUS << 2 |
				   LBM_USB_PIPE_BULK << 4 | LBM_USB_PIPE_INTERRUPT << 6;

	return (pipes >> (transfer_type * 2)) & 3;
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

static __always_inline u32 lbm_usb_payload_length(const struct urb *urb, enum lbm_usb_pipe pipe,
						  unsigned int dir)
{
	if (!lbm_usb_carries_data(urb, dir))
		return 0;
	if (unlikely(pipe == LBM_USB_PIPE_ISOCHRONOUS))
		return lbm_usb_frames_length(urb, dir);
	if (dir == LBM_TX)
		return urb->transfer_buffer_length;
	return min(urb->actual_length, urb->transfer_buffer_length);
}

/* What the driver is about to find in urb->status. */
static inline int lbm_usb_status(const struct urb *urb)
{
	if (unlikely(urb->transfer_flags & URB_SHORT_NOT_OK) && !urb->unlinked &&
	    urb->actual_length < urb->transfer_buffer_length)
		return -EREMOTEIO;
	return urb->unlinked;
}

static __always_inline void lbm_usb_fill_setup(struct __lbm_usb *ctx, const u8 *setup)
{
	struct usb_ctrlrequest request;

	memcpy(&request, setup, sizeof(request));
	memcpy(ctx->request, &request, sizeof(request));
	ctx->bmRequestType = request.bRequestType;
	ctx->bRequest = request.bRequest;
	ctx->wValue = le16_to_cpu(request.wValue);
	ctx->wIndex = le16_to_cpu(request.wIndex);
	ctx->wLength = le16_to_cpu(request.wLength);
}

/* Fills the per-packet fields that come from the URB. False if its data is out of reach. */
static __always_inline bool lbm_usb_fill(struct __lbm_usb *ctx, struct lbm_run *run,
					 unsigned int dir, u32 needs)
{
	const struct urb *urb = run->packet;
	enum lbm_usb_pipe pipe = ctx->pipe;
	u32 length = lbm_usb_payload_length(urb, pipe, dir);

	run->length = length;
	if (needs & LBM_USB_NEED_LENGTHS) {
		ctx->status = dir == LBM_RX ? lbm_usb_status(urb) : 0;
		ctx->transfer_buffer_length = urb->transfer_buffer_length;
		ctx->actual_length = urb->actual_length;
		ctx->data_length = length;
	}
	if (needs & LBM_USB_NEED_SETUP)
		lbm_usb_fill_setup(ctx, urb->setup_packet);
	if (unlikely(needs & LBM_USB_NEED_URB))
		lbm_usb_fill_urb(ctx, urb);
	if (!(needs & LBM_USB_NEED_DATA))
		return true;
	if (unlikely((needs & LBM_USB_NEED_MORE_DATA) || length < 8 || run->readable < 8 ||
		     urb->sg || !urb->transfer_buffer || pipe == LBM_USB_PIPE_ISOCHRONOUS))
		return lbm_usb_fill_data(ctx, run, needs);
	memcpy(ctx->data, urb->transfer_buffer, 8);
	return true;
}

#endif
