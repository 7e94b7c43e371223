// SPDX-License-Identifier: GPL-2.0
/*
 * URBs for monitors, as usbmon records them. Wireshark and replay know a device
 * only by its enumeration, and a completion only by its submission. Whichever of
 * these a monitor has missed is made up from what the USB core remembers.
 */
#include <linux/nls.h>
#include <linux/once.h>
#include <linux/siphash.h>

#include "usb.h"
#include "usbmon.h"

#define ENGLISH 0x0409

static const struct usb_ctrlrequest *setup_of(const struct urb *urb)
{
	return usb_endpoint_xfer_control(&urb->ep->desc) ? (const void *)urb->setup_packet : NULL;
}

static enum lbm_usb_pipe pipe_of(const struct urb *urb)
{
	return lbm_usb_pipe_of(usb_endpoint_type(&urb->ep->desc));
}

void lbm_usb_describe(const struct lbm_sighting *sighting, struct lbm_summary *to)
{
	const struct __lbm_usb *binding = sighting->ctx;
	const struct urb *urb = sighting->pkt;
	const struct usb_ctrlrequest *setup = setup_of(urb);
	const struct usb_device *udev = urb->dev;

	strscpy(to->device, dev_name(&udev->dev));
	strscpy(to->name, READ_ONCE(udev->product) ?: "");
	if (udev->descriptor.bLength)
		snprintf(to->id, sizeof(to->id), "%04x:%04x",
			 le16_to_cpu(udev->descriptor.idVendor),
			 le16_to_cpu(udev->descriptor.idProduct));
	if (sighting->dir == LBM_BIND) {
		snprintf(to->detail, sizeof(to->detail), "interface %u, class %02x:%02x:%02x",
			 binding->bInterfaceNumber, binding->bInterfaceClass,
			 binding->bInterfaceSubClass, binding->bInterfaceProtocol);
		return;
	}
	to->length = lbm_usb_payload_length(urb, pipe_of(urb), sighting->dir);
	if (setup)
		snprintf(to->detail, sizeof(to->detail), "request type 0x%02x, request 0x%02x",
			 setup->bRequestType, setup->bRequest);
	else
		snprintf(to->detail, sizeof(to->detail), "endpoint 0x%02x",
			 urb->ep->desc.bEndpointAddress);
}

/* Captures get passed on, so they hold no kernel address. */
static u64 disguise(const void *object, u64 salt)
{
	static siphash_key_t key;

	get_random_once(&key, sizeof(key));
	return siphash_2u64((unsigned long)object, salt, &key);
}

static struct usbmon_record *add_record(struct lbm_capture *capture, struct lbm_frame *frame,
					const struct usb_device *udev, unsigned int dir)
{
	struct usbmon_record *record;
	struct timespec64 now;

	frame->header_size += sizeof(*record);
	record = lbm_capture_frame(capture, frame);
	if (!record)
		return NULL;
	now = ns_to_timespec64(ktime_get_real_fast_ns());
	record->seconds = now.tv_sec;
	record->microseconds = now.tv_nsec / NSEC_PER_USEC;
	record->event = dir == LBM_TX ? 'S' : 'C';
	record->status = dir == LBM_TX ? -EINPROGRESS : 0;
	record->bus = udev->bus->busnum;
	record->address = max(udev->devnum, 0);
	record->no_setup = '-';
	record->no_data = frame->length ? 0 : dir == LBM_TX ? '<' : '>';
	record->captured = frame->header_size - sizeof(*record) + frame->kept;
	return record;
}

/* A standard request that succeeded. With @made_up false, it stands for what was sighted. */
static void add_exchange(struct lbm_capture *capture, const struct usb_device *udev,
			 const struct usb_ctrlrequest *setup, const void *reply, bool made_up)
{
	u32 size = le16_to_cpu(setup->wLength);

	for (unsigned int dir = LBM_TX; dir >= LBM_RX; dir--) {
		struct lbm_frame frame = { .length = dir == LBM_RX ? size : 0,
					   .harmless = size,
					   .made_up = made_up || dir == LBM_TX };
		struct usbmon_record *record = add_record(capture, &frame, udev, dir);

		if (!record)
			return;
		record->pipe = LBM_USB_PIPE_CONTROL;
		record->endpoint = setup->bRequestType & USB_DIR_IN;
		record->length = size;
		if (dir == LBM_TX) {
			record->no_setup = 0;
			record->setup = *setup;
		}
		if (frame.kept)
			memcpy((void *)record + frame.header_size, reply, frame.kept);
	}
}

static void add_descriptor(struct lbm_capture *capture, const struct usb_device *udev, u8 type,
			   u8 index, const void *descriptor, u16 size)
{
	const struct usb_ctrlrequest setup = {
		USB_DIR_IN,
		USB_REQ_GET_DESCRIPTOR,
		cpu_to_le16(type << 8 | index),
		cpu_to_le16(type == USB_DT_STRING ? ENGLISH : 0),
		cpu_to_le16(size),
	};

	add_exchange(capture, udev, &setup, descriptor, true);
}

static void add_string(struct lbm_capture *capture, const struct usb_device *udev, u8 index,
		       const char *text)
{
	struct {
		struct usb_descriptor_header header;
		wchar_t units[USB_MAX_STRING_LEN];
	} string = { .header.bDescriptorType = USB_DT_STRING };
	int count;

	if (!text)
		return;
	count = utf8s_to_utf16s(text, strlen(text), UTF16_LITTLE_ENDIAN, string.units,
				ARRAY_SIZE(string.units));
	string.header.bLength = sizeof(string.header) + max(count, 0) * sizeof(*string.units);
	add_descriptor(capture, udev, USB_DT_STRING, index, &string, string.header.bLength);
}

static void add_descriptors(struct lbm_capture *capture, const struct usb_device *udev)
{
	const struct usb_device_descriptor *device = &udev->descriptor;

	add_descriptor(capture, udev, USB_DT_DEVICE, 0, device, sizeof(*device));
	for (unsigned int i = 0; i < device->bNumConfigurations; i++)
		add_descriptor(capture, udev, USB_DT_CONFIG, i, udev->rawdescriptors[i],
			       le16_to_cpu(udev->config[i].desc.wTotalLength));
	add_string(capture, udev, device->iProduct, udev->product);
	add_string(capture, udev, device->iManufacturer, udev->manufacturer);
	add_string(capture, udev, device->iSerialNumber, udev->serial);
}

static void add_configuring(struct lbm_capture *capture, const struct usb_device *udev,
			    bool made_up)
{
	const struct usb_host_config *config = READ_ONCE(udev->actconfig);
	struct usb_ctrlrequest setup = { .bRequest = USB_REQ_SET_CONFIGURATION };

	if (config)
		setup.wValue = cpu_to_le16(config->desc.bConfigurationValue);
	if (config || !made_up)
		add_exchange(capture, udev, &setup, NULL, made_up);
}

/* The payload has the frames end to end, without the old bytes that lie between them. */
static void add_frames(struct usbmon_record *record, const struct urb *urb, unsigned int dir)
{
	struct usbmon_frame *to = (void *)(record + 1);
	u32 offset = 0;

	record->start_frame = urb->start_frame;
	record->error_count = dir == LBM_RX ? urb->error_count : 0;
	record->frames = urb->number_of_packets;
	record->frames_captured = urb->number_of_packets;
	for (int i = 0; i < urb->number_of_packets; i++) {
		const struct usb_iso_packet_descriptor *frame = &urb->iso_frame_desc[i];

		to[i] = (struct usbmon_frame){ frame->status, offset,
					       lbm_usb_frame_length(frame, dir) };
		offset += to[i].length;
	}
}

static void add_setup(struct usbmon_record *record, const struct urb *urb, bool whole)
{
	record->no_setup = 0;
	record->setup = *setup_of(urb);
	/* Some drivers carry data in it, such as a register's share of a Wi-Fi key. */
	if (!whole && lbm_usb_kind(urb) == LBM_USB_KIND_VENDOR)
		record->setup.wValue = 0;
}

static void add_urb(struct lbm_capture *capture, struct urb *urb, unsigned int dir, bool made_up)
{
	enum lbm_usb_pipe pipe = pipe_of(urb);
	bool is_descriptor = lbm_usb_kind(urb) == LBM_USB_KIND_DESCRIPTOR && dir == LBM_RX;
	struct lbm_frame frame = { .length = lbm_usb_payload_length(urb, pipe, dir),
				   .harmless = is_descriptor ? U32_MAX : 0,
				   .made_up = made_up };
	struct usbmon_record *record;

	if (pipe == LBM_USB_PIPE_ISOCHRONOUS)
		frame.header_size = urb->number_of_packets * sizeof(struct usbmon_frame);
	record = add_record(capture, &frame, urb->dev, dir);
	if (!record)
		return;
	record->id = disguise(urb, 0);
	record->pipe = pipe;
	record->endpoint = usb_endpoint_num(&urb->ep->desc) |
			   (usb_urb_dir_in(urb) ? USB_DIR_IN : 0);
	record->flags = urb->transfer_flags;
	record->interval = pipe <= LBM_USB_PIPE_INTERRUPT ? urb->interval : 0;
	record->length = dir == LBM_TX ? urb->transfer_buffer_length : urb->actual_length;
	if (dir == LBM_RX)
		record->status = urb->unlinked;
	else if (pipe == LBM_USB_PIPE_CONTROL)
		add_setup(record, urb, capture->payloads);
	if (pipe == LBM_USB_PIPE_ISOCHRONOUS)
		add_frames(record, urb, dir);
	if (!frame.kept)
		return;

	/* Until then the reply may lie in a bounce buffer, and the driver's hold older bytes. */
	if (dir == LBM_RX)
		lbm_usb_unmap(urb);
	if (!lbm_usb_copy_start(urb, pipe, dir, (void *)record + frame.header_size, frame.kept)) {
		record->captured -= frame.kept;
		lbm_capture_cut(capture);
	}
}

/* Whether the monitor has yet to see the device's enumeration, and can no longer. */
static bool needs_introduction(struct lbm_capture *capture, struct usb_device *udev)
{
	bool enumerated = device_is_registered(&udev->dev);

	return (enumerated || capture->all) &&
	       lbm_capture_meets(capture, disguise(udev, udev->connect_time)) && enumerated;
}

void lbm_usb_capture(const struct lbm_sighting *sighting, struct lbm_capture *capture)
{
	struct urb *urb = sighting->pkt;
	bool introduces = needs_introduction(capture, urb->dev);

	if (introduces)
		add_descriptors(capture, urb->dev);
	/* A binding has no packet. Replay judges it when the device is configured. */
	if (introduces || sighting->dir == LBM_BIND)
		add_configuring(capture, urb->dev, sighting->dir != LBM_BIND);
	if (sighting->dir == LBM_BIND)
		return;
	if (sighting->dir == LBM_RX && (introduces || !capture->all))
		add_urb(capture, urb, LBM_TX, true);
	add_urb(capture, urb, sighting->dir, false);
}
