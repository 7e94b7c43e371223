/* SPDX-License-Identifier: GPL-2.0 */
/* From an NCI packet to a context and a payload. The module and replay both compile this. */
#ifndef LBM_NFC_PACKET_H
#define LBM_NFC_PACKET_H

#include "lbm_run.h"

#include <lbm/nfc_abi.h>

#include "context.h"

enum {
	LBM_NFC_NEED_HEADER = 0x01,
	LBM_NFC_NEED_TIME = 0x02,
	LBM_NFC_NEED_DATA = 0x04,
};

/* All of a packet but its payload. For LBM_IOC_TRY, that follows. */
struct lbm_nfc_head {
	u64 time;
	u32 length; /* with the header */
	u8 direction;
	u8 header[LBM_NFC_HEADER_SIZE]; /* zeros past @length */
};

struct lbm_nfc_packet {
	struct lbm_nfc_head head;
	const u8 *payload;
	u32 readable; /* bytes at @payload */
	const char *controller; /* its name; NULL in a trial or in replay */
};

/*
 * NCI has no link type, so a capture holds it as a PDU exported for Wireshark. The
 * frame starts with these tags: the protocol's name, the direction, and their end.
 */
#define LBM_NFC_LINK_TYPE 252
#define LBM_NFC_TAGS "\0\x0c\0\4nci\0\0\x23\0\4\0\0\0\0\0\0\0\0"
#define LBM_NFC_TAGS_SIZE (sizeof(LBM_NFC_TAGS) - 1)
#define LBM_NFC_TAGS_RECEIVED 15 /* this byte is 1 for LBM_RX */

u32 lbm_nfc_needs(const u8 *reads, bool pure, unsigned int kind);
void lbm_nfc_set_bytes(struct lbm_nfc_packet *packet, const u8 *bytes, u32 size);
enum lbm_nfc_kind lbm_nfc_kind_of(const struct lbm_nfc_head *head);
bool lbm_nfc_fill(struct __lbm_nfc *ctx, struct lbm_run *run, u32 needs);

#endif
