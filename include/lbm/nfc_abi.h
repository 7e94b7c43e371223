/* SPDX-License-Identifier: (LGPL-2.1 OR BSD-2-Clause) */
/* The helpers that lbm_nfc offers. Filters get them through <lbm_helpers.h>. */
#ifndef LBM_NFC_ABI_H
#define LBM_NFC_ABI_H

#include <lbm/abi.h>

#define LBM_NFC_HEADER_SIZE 3

/* Numbered as NCI's message types. */
enum lbm_nfc_kind {
	LBM_NFC_KIND_DATA,
	LBM_NFC_KIND_COMMAND,
	LBM_NFC_KIND_RESPONSE,
	LBM_NFC_KIND_NOTIFICATION,
	LBM_NFC_KIND_INVALID, /* a reserved type, or less than a header */
};

/* A place in a list of type, length and value. Set @offset to its start, and the rest to 0. */
struct lbm_nfc_tlv {
	__u32 offset; /* of this entry's value in the payload */
	__u8 type;
	__u8 length;
};

/* Moves to the next entry. False if the payload does not hold all of it. */
LBM_KFUNC _Bool lbm_nfc_next_tlv(struct lbm_nfc_tlv *tlv);

#endif
