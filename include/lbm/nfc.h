/* SPDX-License-Identifier: (LGPL-2.1 OR BSD-2-Clause) */
/* For NFC filters, through <lbm_helpers.h>. */
#ifndef LBM_NFC_H
#define LBM_NFC_H

#include <lbm/nfc_abi.h>
#include <lbm/nfc_context.h>

LBM_NAME_KINDS(nfc);

/* Kinds of packet, for LBM_FILTER. */
#define LBM_NFC_DATA LBM_KIND(LBM_NFC_KIND_DATA)
#define LBM_NFC_COMMAND LBM_KIND(LBM_NFC_KIND_COMMAND)
#define LBM_NFC_RESPONSE LBM_KIND(LBM_NFC_KIND_RESPONSE)
#define LBM_NFC_NOTIFICATION LBM_KIND(LBM_NFC_KIND_NOTIFICATION)
#define LBM_NFC_INVALID LBM_KIND(LBM_NFC_KIND_INVALID)
#define LBM_NFC_CONTROL (LBM_NFC_COMMAND | LBM_NFC_RESPONSE | LBM_NFC_NOTIFICATION)

#define NCI_GID_CORE 0x0
#define NCI_GID_RF 0x1
#define NCI_GID_NFCEE 0x2
#define NCI_GID_PROPRIETARY 0xf

/* Group and opcode of a control packet as one number: 0x0103 is RF_DISCOVER. */
#define lbm_nfc_opcode(ctx) ((ctx)->nci.gid << 8 | (ctx)->nci.oid)

/*
 * lbm_nfc_for_each_tlv(ctx, tlv, start) { ... }
 *
 * Walks the whole entries from payload offset @start, such as the parameters of
 * CORE_SET_CONFIG_CMD from 1. In the body, @tlv is a struct lbm_nfc_tlv.
 */
#define lbm_nfc_for_each_tlv(ctx, tlv, start) \
	LBM_WALK(ctx, lbm_nfc_tlv, tlv, lbm_nfc_next_tlv, .offset = (start))

#endif
