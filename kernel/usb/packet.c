// SPDX-License-Identifier: GPL-2.0
/* From a URB to a context and a payload. The module and replay both compile this. */
#include "packet.h"

#define READS(first, last) LBM_READS(reads, struct __lbm_usb, first, last)

#define LINUX_FOUNDATION 0x1d6b

/* The rest is the USB core's and the host controller's bookkeeping. */
#define DRIVER_FLAGS                                                                   \
	(URB_SHORT_NOT_OK | URB_ISO_ASAP | URB_NO_TRANSFER_DMA_MAP | URB_ZERO_PACKET | \
	 URB_NO_INTERRUPT | URB_FREE_BUFFER | URB_DIR_IN)

u32 lbm_usb_needs(const u8 *reads, bool pure, unsigned int kind)
{
	bool control = lbm_usb_pipe_of(kind) == LBM_USB_PIPE_CONTROL;
	u32 data_end = READS(data, data), needs = pure ? 0 : LBM_USB_NEED_PAYLOAD | LBM_NEED_FLOW;

	if (READS(status, data_length))
		needs |= LBM_USB_NEED_LENGTHS;
	if (READS(time, time))
		needs |= LBM_USB_NEED_TIME;
	if (READS(stream_id, error_count))
		needs |= LBM_USB_NEED_URB;
	if (control && READS(request, wLength))
		needs |= LBM_USB_NEED_SETUP;
	if (control && READS(has_interface, driver))
		needs |= LBM_USB_NEED_INTERFACE;
	for (u32 word = 0; offsetof(struct __lbm_usb, data) + word * 8UL < data_end; word++)
		needs |= LBM_USB_NEED_PAYLOAD | LBM_USB_NEED_DATA << word;
	if (needs && kind == LBM_USB_KIND_ISOCHRONOUS)
		needs |= LBM_USB_NEED_FRAMES;
	if (READS(has_interface, driver) ||
	    lbm_reads_until(reads, offsetof(struct __lbm_usb, endpoint), sizeof(struct __lbm_usb)))
		needs |= LBM_NEED_FLOW;
	return needs;
}

/* Takes an endpoint's transfer type too. */
enum lbm_usb_pipe lbm_usb_pipe_of(unsigned int kind)
{
	switch (kind) {
	case LBM_USB_KIND_ISOCHRONOUS:
		return LBM_USB_PIPE_ISOCHRONOUS;
	case LBM_USB_KIND_BULK:
		return LBM_USB_PIPE_BULK;
	case LBM_USB_KIND_INTERRUPT:
		return LBM_USB_PIPE_INTERRUPT;
	default:
		return LBM_USB_PIPE_CONTROL;
	}
}

enum lbm_usb_kind lbm_usb_kind_of_pipe(enum lbm_usb_pipe pipe, const struct urb *urb)
{
	unsigned int transfer_type = USB_ENDPOINT_XFER_INT;

	while (transfer_type && lbm_usb_pipe_of(transfer_type) != pipe)
		transfer_type--;
	return lbm_usb_kind_of(transfer_type, urb);
}

void lbm_usb_set_endpoint(struct __lbm_usb *ctx, enum lbm_usb_pipe pipe, u8 address,
			  unsigned int dir)
{
	ctx->pipe = pipe;
	ctx->direction = dir;
	ctx->setup_packet = pipe == LBM_USB_PIPE_CONTROL;
	ctx->endpoint = ctx->setup_packet ? address & USB_ENDPOINT_NUMBER_MASK : address;
}

void lbm_usb_set_descriptor(struct __lbm_usb *ctx, const struct usb_device_descriptor *descriptor)
{
	ctx->bLength = descriptor->bLength;
	ctx->bDescriptorType = descriptor->bDescriptorType;
	ctx->bcdUSB = le16_to_cpu(descriptor->bcdUSB);
	ctx->bDeviceClass = descriptor->bDeviceClass;
	ctx->bDeviceSubClass = descriptor->bDeviceSubClass;
	ctx->bDeviceProtocol = descriptor->bDeviceProtocol;
	ctx->bMaxPacketSize0 = descriptor->bMaxPacketSize0;
	ctx->idVendor = le16_to_cpu(descriptor->idVendor);
	ctx->idProduct = le16_to_cpu(descriptor->idProduct);
	ctx->bcdDevice = le16_to_cpu(descriptor->bcdDevice);
	ctx->iManufacturer = descriptor->iManufacturer;
	ctx->iProduct = descriptor->iProduct;
	ctx->iSerialNumber = descriptor->iSerialNumber;
	ctx->bNumConfigurations = descriptor->bNumConfigurations;
}

/* @descriptor is NULL for a packet that belongs to no interface. */
void lbm_usb_set_interface(struct __lbm_usb *ctx, const struct usb_interface_descriptor *descriptor,
			   const char *driver)
{
	static const struct usb_interface_descriptor none;

	ctx->has_interface = !!descriptor;
	if (!descriptor)
		descriptor = &none;
	ctx->bInterfaceNumber = descriptor->bInterfaceNumber;
	ctx->bAlternateSetting = descriptor->bAlternateSetting;
	ctx->bInterfaceClass = descriptor->bInterfaceClass;
	ctx->bInterfaceSubClass = descriptor->bInterfaceSubClass;
	ctx->bInterfaceProtocol = descriptor->bInterfaceProtocol;
	strscpy_pad(ctx->driver, driver, sizeof(ctx->driver));
}

void lbm_usb_set_binding(struct __lbm_usb *ctx, const struct usb_interface_descriptor *descriptor)
{
	lbm_usb_set_endpoint(ctx, LBM_USB_PIPE_CONTROL, 0, LBM_BIND);
	lbm_usb_set_interface(ctx, descriptor, "");
	ctx->setup_packet = false;
}

/* USBGuard takes these for the end of a line in sysfs, so its hashes and rules lack them. */
static int trimmed_length(const char *text)
{
	int length = 0;

	for (int i = 0; i < LBM_USB_STRING_SIZE - 1 && text[i]; i++)
		if (text[i] != '\n' && text[i] != '\r' && text[i] != '\t' && text[i] != '\b')
			length = i + 1;
	return length;
}

void lbm_usb_set_string(char field[LBM_USB_STRING_SIZE], const char *text)
{
	int length = trimmed_length(text);

	memcpy(field, text, length);
	memset(field + length, 0, LBM_USB_STRING_SIZE - length);
}

/* What USBGuard hashes before the configurations. Returns its size. */
size_t lbm_usb_write_hashed(u8 *to, const char *product, const char *serial,
			    const struct usb_device_descriptor *descriptor)
{
	u16 vendor = le16_to_cpu(descriptor->idVendor), model = le16_to_cpu(descriptor->idProduct);
	struct usb_device_descriptor hashed = *descriptor;
	size_t size = snprintf((char *)to, LBM_USB_HASHED_SIZE, "%.*s%04x%04x%.*s",
			       trimmed_length(product), product, vendor, model,
			       trimmed_length(serial), serial);

	/* A root hub's release is the kernel's version. */
	if (vendor == LINUX_FOUNDATION && model >= 1 && model <= 3)
		hashed.bcdDevice = 0;
	memcpy(to + size, &hashed, sizeof(hashed));
	return size + sizeof(hashed);
}

/* Appends those of one configuration. The count goes on where the list ends. */
void lbm_usb_list_interfaces(struct __lbm_usb *ctx, const u8 *at, u32 size)
{
	for (; size >= 2 && at[0] >= 2 && at[0] <= size; size -= at[0], at += at[0]) {
		const struct usb_interface_descriptor *interface = (const void *)at;

		if (at[1] != USB_DT_INTERFACE || at[0] < USB_DT_INTERFACE_SIZE)
			continue;
		if (ctx->interface_count < LBM_USB_MAX_SETTINGS)
			ctx->interfaces[ctx->interface_count] = interface->bInterfaceClass << 16 |
								interface->bInterfaceSubClass << 8 |
								interface->bInterfaceProtocol;
		ctx->interface_count++;
	}
}

void lbm_usb_copy_identity(struct __lbm_usb *ctx, const struct __lbm_usb *from)
{
	size_t start = offsetof(struct __lbm_usb, hash);

	__builtin_memcpy((u8 *)ctx + start, (const u8 *)from + start, sizeof(*ctx) - start);
}

static bool setup_names(const u8 *setup, u8 recipient, u8 *target)
{
	*target = setup[offsetof(struct usb_ctrlrequest, wIndex)];
	return (setup[0] & USB_RECIP_MASK) == recipient;
}

bool lbm_usb_setup_names_interface(const u8 *setup, u8 *number)
{
	return setup_names(setup, USB_RECIP_INTERFACE, number);
}

/* GET_DEVICE_ID has it in the high byte. The caller checks that it is a printer's. */
bool lbm_usb_setup_names_printer(const u8 *setup, u8 *number)
{
	*number = setup[offsetof(struct usb_ctrlrequest, wIndex) + 1];
	return setup[0] == (USB_DIR_IN | USB_TYPE_CLASS | USB_RECIP_INTERFACE) && !setup[1];
}

bool lbm_usb_setup_names_endpoint(const u8 *setup, u8 *address)
{
	return setup_names(setup, USB_RECIP_ENDPOINT, address);
}

static void fill_urb(struct __lbm_usb *ctx, const struct urb *urb)
{
	/* Drivers leave anything in the members that their transfer type ignores. */
	bool iso = ctx->pipe == LBM_USB_PIPE_ISOCHRONOUS;

	ctx->stream_id = ctx->pipe == LBM_USB_PIPE_BULK ? urb->stream_id : 0;
	ctx->transfer_flags = urb->transfer_flags & DRIVER_FLAGS;
	ctx->start_frame = iso ? urb->start_frame : 0;
	ctx->number_of_packets = iso ? urb->number_of_packets : 0;
	ctx->interval = iso || ctx->pipe == LBM_USB_PIPE_INTERRUPT ? urb->interval : 0;
	ctx->error_count = iso && ctx->direction == LBM_RX ? urb->error_count : 0;
}

u32 lbm_usb_payload_length(const struct urb *urb, enum lbm_usb_pipe pipe, unsigned int dir)
{
	u32 length = 0;

	if (pipe != LBM_USB_PIPE_ISOCHRONOUS)
		return lbm_usb_buffer_length(urb, dir);
	for (int i = 0; lbm_usb_carries_data(urb, dir) && i < urb->number_of_packets; i++)
		length += lbm_usb_frame_length(&urb->iso_frame_desc[i], dir);
	return length;
}

/* How much of the payload lies in the first @captured bytes of the buffer. */
u32 lbm_usb_readable(const struct urb *urb, enum lbm_usb_pipe pipe, unsigned int dir, u32 captured)
{
	u32 readable = 0;

	if (pipe != LBM_USB_PIPE_ISOCHRONOUS)
		return captured;
	for (int i = 0; i < urb->number_of_packets; i++) {
		const struct usb_iso_packet_descriptor *frame = &urb->iso_frame_desc[i];
		u32 length = lbm_usb_frame_length(frame, dir);

		if (length && (u64)frame->offset + length > captured)
			break;
		readable += length;
	}
	return readable;
}

static __always_inline bool copy_buffer(const struct urb *urb, u32 offset, void *to, u32 size)
{
	if ((u64)offset + size > urb->transfer_buffer_length)
		return false;
	if (urb->sg)
		return sg_pcopy_to_buffer(urb->sg, urb->num_sgs ?: 1, to, size, offset) == size;
	if (!urb->transfer_buffer)
		return false;
	memcpy(to, (const u8 *)urb->transfer_buffer + offset, size);
	return true;
}

/* The gaps between frames hold old bytes, so they are no part of the payload. */
static bool copy_frames(const struct urb *urb, unsigned int dir, u32 offset, u8 *to, u32 size)
{
	for (int i = 0; size && i < urb->number_of_packets; i++) {
		const struct usb_iso_packet_descriptor *frame = &urb->iso_frame_desc[i];
		u32 length = lbm_usb_frame_length(frame, dir), part;

		if (offset >= length) {
			offset -= length;
			continue;
		}
		part = min(size, length - offset);
		if (!copy_buffer(urb, frame->offset + offset, to, part))
			return false;
		to += part;
		size -= part;
		offset = 0;
	}
	return !size;
}

bool lbm_usb_copy_start(const struct urb *urb, enum lbm_usb_pipe pipe, unsigned int dir, void *to,
			u32 size)
{
	return pipe == LBM_USB_PIPE_ISOCHRONOUS ? copy_frames(urb, dir, 0, to, size) :
						  copy_buffer(urb, 0, to, size);
}

bool lbm_usb_copy(const struct lbm_run *run, u32 offset, void *to, u32 size)
{
	const struct __lbm_usb *ctx = run->ctx;

	if (ctx->pipe == LBM_USB_PIPE_ISOCHRONOUS)
		return copy_frames(run->packet, ctx->direction, offset, to, size);
	return copy_buffer(run->packet, offset, to, size);
}

/* What the driver is about to find in urb->status. */
static int completion_status(const struct urb *urb)
{
	if ((urb->transfer_flags & URB_SHORT_NOT_OK) && !urb->unlinked &&
	    urb->actual_length < urb->transfer_buffer_length)
		return -EREMOTEIO;
	return urb->unlinked;
}

/* Fills the per-packet fields that come from the URB. False if its data is out of reach. */
bool lbm_usb_fill(struct __lbm_usb *ctx, struct lbm_run *run, u32 needs)
{
	const struct urb *urb = run->packet;
	bool filled;

	lbm_usb_fill_common(ctx, run, urb, ctx->direction == LBM_RX ? completion_status(urb) : 0,
			    lbm_usb_payload_length(urb, ctx->pipe, ctx->direction), needs);
	if (needs & LBM_USB_NEED_URB)
		fill_urb(ctx, urb);
	if (needs & LBM_USB_NEED_DATA)
		lbm_run_read(run, 0, ctx->data,
			     8 * fls((needs & LBM_USB_NEED_ALL_DATA) / LBM_USB_NEED_DATA));
	filled = !run->turn.fault;
	run->turn.fault = LBM_FAULT_NONE;
	return filled;
}
