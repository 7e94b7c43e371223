// SPDX-License-Identifier: GPL-2.0
/*
 * usb/my-filter: only one vendor's keyboards and mice may talk.
 *
 * A device can claim to be from any vendor.
 */
#include <lbm_helpers.h>

LBM_PARAM(__u16, vendor, 0x413c, "vendor whose input devices may talk");

/* Dropped reports, by vendor. */
LBM_LRU_HASH(drops, __u16, __u64, 256);

LBM_FILTER(usb, usb_my_filter, LBM_RX | LBM_USB_INTERRUPT)
{
	__u16 claimed = ctx->idVendor;
	__u64 *count;

	if (ctx->bInterfaceClass != USB_CLASS_HID || claimed == vendor)
		return LBM_ALLOW;

	count = bpf_map_lookup_elem(&drops, &claimed);
	if (count)
		__sync_fetch_and_add(count, 1);
	else
		bpf_map_update_elem(&drops, &claimed, &(__u64){ 1 }, BPF_NOEXIST);
	return lbm_drop("input from an untrusted vendor");
}
