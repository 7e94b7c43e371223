// SPDX-License-Identifier: GPL-2.0
/* USBPcap's records, from Windows: LINKTYPE_USBPCAP. */
#include "transfer.h"

enum {
	AT_HEADER_SIZE = 0,
	AT_ID = 2,
	AT_STATUS = 10,
	AT_INFO = 16,
	AT_BUS = 17,
	AT_ADDRESS = 19,
	AT_ENDPOINT = 21,
	AT_PIPE = 22,
	AT_LENGTH = 23,
	BASE_HEADER = 27,
	AT_STAGE = BASE_HEADER,
	AT_START_FRAME = BASE_HEADER,
	AT_FRAME_COUNT = 31,
	AT_ERROR_COUNT = 35,
	AT_FRAMES = 39,
	FRAME_SIZE = 12,
};

/* Early versions record a control transfer in three stages; later ones in SETUP and COMPLETE. */
enum { STAGE_SETUP, STAGE_DATA, STAGE_STATUS, STAGE_COMPLETE };

#define INFO_COMPLETION 1

static int errno_of(u32 usbd_status)
{
	switch (usbd_status) {
	case 0:
		return 0;
	case 0xc0000004: /* USBD_STATUS_STALL_PID */
	case 0xc0000030: /* USBD_STATUS_ENDPOINT_HALTED */
		return -EPIPE;
	case 0xc0010000: /* USBD_STATUS_CANCELED */
		return -ENOENT;
	case 0xc0007000: /* USBD_STATUS_DEVICE_GONE */
		return -ESHUTDOWN;
	default:
		return -EPROTO;
	}
}

static bool decode_control(u8 stage, struct transfer *transfer)
{
	struct urb *urb = &transfer->urb;
	const struct submission *earlier;
	const u8 *data = urb->transfer_buffer;

	if (stage == STAGE_SETUP) {
		bool data_follows;

		if (transfer->captured < sizeof(transfer->setup))
			return false;
		transfer->dir = LBM_TX;
		transfer_set_setup(transfer, data);
		transfer_set_data(transfer, data + 8, transfer->captured - 8);
		data_follows = !(data[0] & USB_DIR_IN) && le16_at(data + 6) &&
			       urb->transfer_buffer_length == 8;
		if (data_follows)
			submission_remember(transfer);
		return !data_follows;
	}

	earlier = submission_find(transfer);
	transfer->dir = LBM_RX;
	if (stage == STAGE_DATA && earlier && !(earlier->setup[0] & USB_DIR_IN)) {
		transfer->dir = LBM_TX;
		transfer_set_setup(transfer, earlier->setup);
	}
	return stage <= STAGE_COMPLETE;
}

static bool decode_frames(const u8 *header, u32 header_size, struct transfer *transfer)
{
	u32 count = header_size >= AT_FRAMES ? le32_at(header + AT_FRAME_COUNT) : U32_MAX;
	struct urb *urb = &transfer->urb;

	if (count > LBM_USB_MAX_TRIAL_FRAMES || AT_FRAMES + count * FRAME_SIZE > header_size)
		return false;
	urb->start_frame = (int)le32_at(header + AT_START_FRAME);
	urb->error_count = (int)le32_at(header + AT_ERROR_COUNT);
	urb->number_of_packets = (int)count;
	for (size_t i = 0; i < count; i++) {
		const u8 *frame = header + AT_FRAMES + i * FRAME_SIZE;
		u32 offset = le32_at(frame), length = le32_at(frame + 4);
		u32 end = i + 1 < count ? le32_at(frame + FRAME_SIZE) : urb->transfer_buffer_length;

		/* On the way out, Windows gives only the offsets. */
		if (transfer->dir == LBM_TX)
			length = end > offset ? end - offset : 0;
		urb->iso_frame_desc[i] =
			(struct usb_iso_packet_descriptor){ offset, length,
							    transfer->dir == LBM_RX ? length : 0,
							    errno_of(le32_at(frame + 8)) };
	}
	return true;
}

bool decode_usbpcap(const struct frame *frame, struct transfer *transfer)
{
	const u8 *header = frame->bytes;
	u32 header_size = frame->size >= BASE_HEADER ? le16_at(header + AT_HEADER_SIZE) : 0;

	if (header_size < BASE_HEADER || header_size > frame->size ||
	    header[AT_PIPE] > LBM_USB_PIPE_BULK)
		return false;
	transfer->id = le64_at(header + AT_ID);
	transfer->dir = header[AT_INFO] & INFO_COMPLETION ? LBM_RX : LBM_TX;
	transfer->pipe = header[AT_PIPE];
	transfer->bus = le16_at(header + AT_BUS);
	transfer->address = header[AT_ADDRESS];
	transfer->endpoint = header[AT_ENDPOINT];
	transfer->urb.unlinked = errno_of(le32_at(header + AT_STATUS));
	transfer->urb.transfer_buffer_length = le32_at(header + AT_LENGTH);
	transfer_set_data(transfer, header + header_size, frame->size - header_size);

	if (transfer->pipe == LBM_USB_PIPE_CONTROL)
		return header_size > AT_STAGE && decode_control(header[AT_STAGE], transfer);
	if (transfer->pipe == LBM_USB_PIPE_ISOCHRONOUS)
		return decode_frames(header, header_size, transfer);
	return true;
}
