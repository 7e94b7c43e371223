// SPDX-License-Identifier: GPL-2.0
/* Finds the HID device that a URB is for. Only its structs are used, so hid.ko may be absent. */
#include "keys.h"
#include "usb.h"

bool lbm_usb_find_keys(struct lbm_run *run, struct lbm_usb_keys *keys)
{
	const struct urb *urb = run->packet;
	struct hid_device *hid = urb->context;

	if (!urb->dev) {
		const struct lbm_usb_trial *trial = urb->context;

		*keys = trial->keys;
		return trial->keys_known;
	}
	/* It outlives usbhid's own URBs, as their completion is about to use it. */
	if (!hid || hid != lbm_usb_driver_data(run, "usbhid"))
		return true;
	/* A HID driver is coming or going. The HID core gives up on the report here too. */
	if (down_trylock(&hid->driver_input_lock))
		return false;
	keys->is_input = (hid->claimed & HID_CLAIMED_INPUT) ||
			 (hid->driver && strcmp(hid->driver->name, "hid-generic"));
	lbm_usb_read_keys(run, &hid->report_enum[HID_INPUT_REPORT], keys);
	up(&hid->driver_input_lock);
	return true;
}
