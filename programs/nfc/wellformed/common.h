/* SPDX-License-Identifier: GPL-2.0 */
#pragma once

#include <lbm_helpers.h>

#include "../../require.h"

/* As lbm_nfc_opcode() gives them. */
enum {
	CORE_RESET = 0x0000,
	CORE_INIT = 0x0001,
	CORE_CONN_CREATE = 0x0004,
	CORE_CONN_CREDITS = 0x0006,
	CORE_GENERIC_ERROR = 0x0007,
	CORE_INTERFACE_ERROR = 0x0008,
	RF_GET_LISTEN_MODE_ROUTING = 0x0102,
	RF_DISCOVER = 0x0103,
	RF_INTF_ACTIVATED = 0x0105,
	RF_DEACTIVATE = 0x0106,
	RF_FIELD_INFO = 0x0107,
	RF_T3T_POLLING = 0x0108,
	RF_NFCEE_ACTION = 0x0109,
	RF_NFCEE_DISCOVERY_REQ = 0x010a,
	NFCEE_DISCOVER = 0x0200,
	NFCEE_MODE_SET = 0x0201,
	NFCEE_STATUS = 0x0202,
};

#define STATUS_OK 0

enum version { VERSION_UNKNOWN, VERSION_1, VERSION_2 };

/* As much of an HCI message as has come. */
struct hci_message {
	__u64 start; /* its first bytes, the earliest lowest */
	__u32 size;
};

struct hci_stream {
	struct hci_message accepted; /* from whole HCP packets */
	struct hci_message pending; /* with the segments of the current one */
	__u8 packet_header;
	bool in_packet;
};

struct memory {
	enum version version;
	bool in_notification; /* the last was a segment, and more follow */
	bool creating_hci; /* the last connection that the host asked for is for HCI */
	bool creating_pipe; /* its last HCI command was ADM_CREATE_PIPE */
	__u16 hci_connections; /* a bit for each */
	struct hci_stream sent, received;
};

static __always_inline enum version version_of(__u8 number)
{
	return number & 0x20 ? VERSION_2 : VERSION_1;
}

/* Where a field ends whose length byte is at @offset. */
static __always_inline __u32 after_field(const struct __lbm_nfc *ctx, __u32 offset)
{
	return offset + 1 + lbm_u8(ctx, offset);
}

/* Whether the payload holds the list of type, length and value whose count is at @offset. */
static __always_inline bool holds_tlvs(const struct __lbm_nfc *ctx, __u32 offset)
{
	struct lbm_nfc_tlv tlv = { .offset = offset + 1 };
	__u32 i;

	lbm_for(i, 0, lbm_u8(ctx, offset))
		if (!lbm_nfc_next_tlv(&tlv))
			return false;
	return tlv.offset + tlv.length <= ctx->nci.plen;
}
