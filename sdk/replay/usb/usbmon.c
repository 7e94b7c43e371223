// SPDX-License-Identifier: GPL-2.0
/* Linux's usbmon records, as Documentation/usb/usbmon.rst gives them. */
#include <wiretap/wtap.h>

#include "transfer.h"
#include "usb/usbmon.h"

#define SHORT_HEADER 48
#define ROOT_HUB_ADDRESS 1

static void decode_frames(const u8 *bytes, u32 count, struct transfer *transfer)
{
	struct urb *urb = &transfer->urb;

	urb->number_of_packets = (int)count;
	for (u32 i = 0; i < count; i++) {
		struct usbmon_frame frame;

		memcpy(&frame, bytes + i * sizeof(frame), sizeof(frame));
		urb->iso_frame_desc[i] = (struct usb_iso_packet_descriptor){
			frame.offset, frame.length, transfer->dir == LBM_RX ? frame.length : 0,
			frame.status
		};
	}
}

bool decode_usbmon(const struct frame *frame, struct transfer *transfer)
{
	bool long_header = frame->encapsulation == WTAP_ENCAP_USB_LINUX_MMAPPED;
	u32 used = long_header ? sizeof(struct usbmon_record) : SHORT_HEADER;
	struct urb *urb = &transfer->urb;
	struct usbmon_record header = {};

	if (frame->size < used)
		return false;
	if (long_header)
		memcpy(&header, frame->bytes, sizeof(header));
	else
		memcpy(&header, frame->bytes, SHORT_HEADER);
	if (header.pipe > LBM_USB_PIPE_BULK ||
	    (header.event != 'S' && header.event != 'C' && header.event != 'E'))
		return false;

	transfer->id = header.id;
	transfer->dir = header.event == 'S' ? LBM_TX : LBM_RX;
	transfer->never_sent = header.event == 'E';
	transfer->pipe = header.pipe;
	transfer->bus = header.bus;
	transfer->address = header.address;
	transfer->endpoint = header.endpoint;
	transfer->root_hub = header.address == ROOT_HUB_ADDRESS;
	if (header.pipe == LBM_USB_PIPE_CONTROL && !header.no_setup && header.event == 'S')
		transfer_set_setup(transfer, (const u8 *)&header.setup);
	urb->unlinked = header.status;
	urb->transfer_flags = header.flags;
	urb->transfer_buffer_length = header.length;
	urb->interval = header.interval;
	urb->start_frame = header.start_frame;

	if (header.pipe == LBM_USB_PIPE_ISOCHRONOUS && !transfer->never_sent) {
		/* usbmon keeps only a transfer's first 128 frames. */
		if (header.frames > LBM_USB_MAX_TRIAL_FRAMES ||
		    (long_header && header.frames != header.frames_captured) ||
		    header.frames > (frame->size - used) / sizeof(struct usbmon_frame))
			return false;
		decode_frames(frame->bytes + used, header.frames, transfer);
		urb->error_count = header.error_count;
		used += header.frames * sizeof(struct usbmon_frame);
	}
	transfer_set_data(transfer, frame->bytes + used, header.no_data ? 0 : frame->size - used);
	return true;
}
