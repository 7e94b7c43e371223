/* SPDX-License-Identifier: GPL-2.0 */
/* Functional descriptors: CDC 1.2, section 5.2.3, and its subclasses. */
#pragma once

#include <linux/usb/cdc.h>

#include "common.h"

static __always_inline __u32 cdc_size(__u8 subtype)
{
	switch (subtype) {
	case USB_CDC_HEADER_TYPE:
		return sizeof(struct usb_cdc_header_desc);
	case USB_CDC_CALL_MANAGEMENT_TYPE:
		return sizeof(struct usb_cdc_call_mgmt_descriptor);
	case USB_CDC_ACM_TYPE:
		return sizeof(struct usb_cdc_acm_descriptor);
	case USB_CDC_UNION_TYPE:
		return sizeof(struct usb_cdc_union_desc);
	case USB_CDC_COUNTRY_TYPE:
		return 6;
	case USB_CDC_NETWORK_TERMINAL_TYPE:
		return sizeof(struct usb_cdc_network_terminal_desc);
	case USB_CDC_ETHERNET_TYPE:
		return sizeof(struct usb_cdc_ether_desc);
	case USB_CDC_MDLM_TYPE:
		return sizeof(struct usb_cdc_mdlm_desc);
	case USB_CDC_MDLM_DETAIL_TYPE:
		return sizeof(struct usb_cdc_mdlm_detail_desc);
	case USB_CDC_DMM_TYPE:
		return sizeof(struct usb_cdc_dmm_desc);
	case USB_CDC_OBEX_TYPE:
		return sizeof(struct usb_cdc_obex_desc);
	case USB_CDC_NCM_TYPE:
		return sizeof(struct usb_cdc_ncm_desc);
	case USB_CDC_MBIM_TYPE:
		return sizeof(struct usb_cdc_mbim_desc);
	case USB_CDC_MBIM_EXTENDED_TYPE:
		return sizeof(struct usb_cdc_mbim_extended_desc);
	default:
		return 3;
	}
}

static __always_inline problem check_cdc(const struct lbm_usb_descriptor *d)
{
	REQUIRE(d->bDescriptorType != USB_DT_CS_INTERFACE ||
			d->bLength >= cdc_size(d->bDescriptorSubtype),
		"CDC descriptor is too short for its type");
	return NULL;
}
