// SPDX-License-Identifier: GPL-2.0
/*
 * A native filter: bulk transfers that contain a marker pass only to and from
 * the device with one serial number.
 *
 * It misses a marker that is split over two transfers, and any device can claim
 * the serial number.
 */
#include <lbm/usb_abi.h>
#include <lbm_native.h>
#include <linux/string.h>
#include <usb/context.h>

static char marker[64] = "CONFIDENTIAL";
module_param_string(marker, marker, sizeof(marker), 0444);
MODULE_PARM_DESC(marker, "text that marks a transfer");

static char trusted[LBM_USB_STRING_SIZE];
module_param_string(trusted, trusted, sizeof(trusted), 0444);
MODULE_PARM_DESC(trusted, "serial number of the device that is exempt");

static bool is_marked(u32 length)
{
	char window[512];

	/* Windows overlap, so that no marker falls between two. */
	for (u32 offset = 0; offset < length; offset += sizeof(window) - sizeof(marker))
		if (strnstr(window, marker, lbm_copy_payload(offset, window, sizeof(window))))
			return true;
	return false;
}

static int judge(const char *reason)
{
	const struct __lbm_usb *ctx = lbm_native_context();

	if ((*trusted && !strcmp(ctx->serial, trusted)) || !is_marked(ctx->data_length))
		return LBM_ALLOW;
	lbm_set_reason(reason);
	return LBM_DROP;
}

static int marker_ingress(void *urb)
{
	return judge("marked data from an untrusted device");
}

static int marker_egress(void *urb)
{
	return judge("marked data to an untrusted device");
}

static const struct lbm_native marker_filter = {
	.name = "marker",
	.subsystem = "usb",
	.kinds = LBM_KIND(LBM_USB_KIND_BULK),
	.lbm_ingress_hook = marker_ingress,
	.lbm_egress_hook = marker_egress,
};
module_lbm_native(marker_filter);

MODULE_SOFTDEP("pre: lbm_usb");
MODULE_DESCRIPTION("LBM: keeps marked data from untrusted USB devices");
MODULE_LICENSE("GPL");
