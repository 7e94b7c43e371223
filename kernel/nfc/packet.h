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
};

u32 lbm_nfc_needs(const u8 *reads, bool pure, unsigned int kind);
void lbm_nfc_set_bytes(struct lbm_nfc_packet *packet, const u8 *bytes, u32 size);
enum lbm_nfc_kind lbm_nfc_kind_of(const struct lbm_nfc_head *head);
bool lbm_nfc_fill(struct __lbm_nfc *ctx, struct lbm_run *run, u32 needs);

#endif
