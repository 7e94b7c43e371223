/* SPDX-License-Identifier: GPL-2.0 */
/* The part of the kernel's struct urb that kernel/usb/packet.c reads. */
#ifndef LBM_URB_SHIM_H
#define LBM_URB_SHIM_H

#include <linux/usb/ch9.h>

#define URB_SHORT_NOT_OK 0x0001
#define URB_ISO_ASAP 0x0002
#define URB_NO_TRANSFER_DMA_MAP 0x0004
#define URB_ZERO_PACKET 0x0040
#define URB_NO_INTERRUPT 0x0080
#define URB_FREE_BUFFER 0x0100
#define URB_DIR_IN 0x0200

struct usb_iso_packet_descriptor {
	unsigned int offset;
	unsigned int length;
	unsigned int actual_length;
	int status;
};

struct urb {
	int unlinked;
	unsigned int stream_id;
	unsigned int transfer_flags;
	const void *transfer_buffer;
	const void *sg; /* a capture has none */
	int num_sgs;
	u32 transfer_buffer_length;
	u32 actual_length;
	const unsigned char *setup_packet;
	int start_frame;
	int number_of_packets;
	int interval;
	int error_count;
	struct usb_iso_packet_descriptor *iso_frame_desc;
};

#define sg_pcopy_to_buffer(sg, count, to, size, offset) 0U

#endif
