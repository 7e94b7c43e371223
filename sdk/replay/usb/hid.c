// SPDX-License-Identifier: GPL-2.0
/* What usbhid would know of an interface: its reports, and the last values that it was given. */
#include "reports.h"

#define BOOT_REPORT_SIZE 8

struct hid {
	struct hid_report_enum *reports;
	bool assumed; /* to be the boot protocol's */
	bool settled; /* usbhid asks again after a short reply, and then never */
};

/* Eight modifier bits, a byte of padding and six keys (HID 1.11, appendix B.1). */
static const u8 boot_keyboard[] = "\x05\x07\x19\xe0\x29\xe7\x25\x01\x75\x01\x95\x08\x81\x02"
				  "\x81\x01"
				  "\x19\x00\x29\xff\x25\xff\x75\x08\x95\x06\x81\x00";

static void hid_free(void *data)
{
	struct hid *hid = data;

	reports_free(hid->reports);
	g_free(hid);
}

static struct hid *hid_of(struct device *device, u8 number)
{
	struct hid *hid;

	if (!device->hids)
		device->hids = g_hash_table_new_full(NULL, NULL, NULL, hid_free);
	hid = g_hash_table_lookup(device->hids, GUINT_TO_POINTER(number));
	if (!hid) {
		hid = g_new0(struct hid, 1);
		g_hash_table_insert(device->hids, GUINT_TO_POINTER(number), hid);
	}
	return hid;
}

void hid_forget(struct device *device)
{
	g_clear_pointer(&device->hids, g_hash_table_unref);
}

static bool is_whole(const struct transfer *transfer)
{
	return transfer->captured >= lbm_usb_buffer_length(&transfer->urb, LBM_RX);
}

/* For a transfer that may be a report. NULL if the capture does not tell how to read it. */
static struct hid *reader_of(struct device *device, const struct transfer *transfer)
{
	const struct usb_interface_descriptor *interface = descriptors_interface(device, transfer);
	struct hid *hid;

	if (!interface || interface->bInterfaceClass != USB_CLASS_HID || !is_whole(transfer))
		return NULL;
	hid = hid_of(device, interface->bInterfaceNumber);
	if (hid->reports && !hid->assumed)
		return hid;
	if (hid->settled || interface->bInterfaceSubClass != USB_INTERFACE_SUBCLASS_BOOT ||
	    interface->bInterfaceProtocol != USB_INTERFACE_PROTOCOL_KEYBOARD ||
	    transfer->urb.actual_length != BOOT_REPORT_SIZE)
		return NULL;
	hid->reports = hid->reports ?: reports_parse(boot_keyboard, sizeof(boot_keyboard) - 1);
	hid->assumed = true;
	return hid;
}

bool lbm_usb_find_keys(struct lbm_run *run, struct lbm_usb_keys *keys)
{
	const struct transfer *transfer = run->packet - offsetof(struct transfer, urb);
	struct device *device = (void *)run->peer - offsetof(struct device, peer);
	const struct usb_interface_descriptor *interface = descriptors_interface(device, transfer);
	const struct hid *hid;

	if (!lbm_usb_may_be_report(&transfer->urb, transfer->pipe, transfer->dir))
		return true;
	hid = reader_of(device, transfer);
	if (!hid)
		return interface && interface->bInterfaceClass != USB_CLASS_HID;
	keys->is_input = hid->assumed || hid->reports->is_input;
	keys->joined_late = hid->assumed;
	lbm_usb_read_keys(run, hid->reports, keys);
	return true;
}

static void take_report(const struct hid *hid, const struct urb *urb)
{
	struct lbm_hid_data data;
	const struct hid_report *report = lbm_hid_report(hid->reports, urb, &data);

	for (u32 i = 0; report && i < report->maxfield; i++) {
		struct hid_field *field = report->field[i];

		if (!lbm_hid_rolled_over(field, data))
			for (u32 n = 0; n < field->report_count; n++)
				field->value[n] = lbm_hid_value(field, data, n);
	}
}

static void release_keys(const struct hid *hid)
{
	for (size_t id = 0; id < HID_MAX_IDS; id++) {
		const struct hid_report *report = hid->reports->report_id_hash[id];

		for (u32 i = 0; report && i < report->maxfield; i++)
			memset(report->field[i]->value, 0,
			       report->field[i]->report_count * sizeof(s32));
	}
}

static void take_descriptor(struct hid *hid, const struct transfer *transfer)
{
	const struct urb *urb = &transfer->urb;
	u32 size = lbm_usb_buffer_length(urb, LBM_RX);

	if (hid->settled || !size)
		return;
	reports_free(hid->reports);
	*hid = (struct hid){
		.reports = is_whole(transfer) ? reports_parse(urb->transfer_buffer, size) : NULL,
		.settled = size == urb->transfer_buffer_length,
	};
}

void hid_learn(struct device *device, const struct transfer *transfer, bool dropped)
{
	const u8 *setup = transfer->setup;
	const struct hid *hid;

	if (lbm_usb_may_be_report(&transfer->urb, transfer->pipe, transfer->dir)) {
		hid = reader_of(device, transfer);
		if (hid && !dropped)
			take_report(hid, &transfer->urb);
		else if (hid && !transfer->has_setup)
			release_keys(hid);
	} else if (transfer->has_setup && transfer->dir == LBM_RX && !transfer->urb.unlinked) {
		if (setup[0] == USB_RECIP_DEVICE && setup[1] == USB_REQ_SET_CONFIGURATION)
			hid_forget(device);
		else if (setup[0] == (USB_DIR_IN | USB_RECIP_INTERFACE) &&
			 setup[1] == USB_REQ_GET_DESCRIPTOR && setup[3] == HID_DT_REPORT)
			take_descriptor(hid_of(device, setup[4]), transfer);
	}
}
