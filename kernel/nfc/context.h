/* SPDX-License-Identifier: (LGPL-2.1 OR BSD-2-Clause) */
/* What an NFC filter sees. Headers, field table and docs are generated from this. */
#ifndef LBM_NFC_CONTEXT_H
#define LBM_NFC_CONTEXT_H

#include "lbm_field.h"

struct __lbm_nfc {
	struct {
		__u32 len LBM_DOC("size of the packet, with its 3-byte header");
		__u8 mt LBM_DOC("message type: 0 data, 1 command, 2 response, 3 notification");
		__u8 pbf LBM_DOC("packet boundary flag: 1 if more of the message follows");
		__u8 gid LBM_DOC("control packet: group, such as NCI_GID_RF");
		__u8 oid LBM_DOC("control packet: opcode within the group");
		__u8 conn_id LBM_DOC("data packet: logical connection; 0 is the tag or peer");
		__u8 plen LBM_DOC("payload size that the header claims; data_length is the truth");
	} nci;
	__u32 data_length LBM_DOC("payload size: all that follows the header");
	__u64 time LBM_DOC("nanoseconds since boot, without suspend; in replay, the capture's");
	__u8 direction LBM_DOC("LBM_TX to the controller, LBM_RX from it");
	__u8 data[255] LBM_DOC("the payload, then zeros");
}
/* clang-format off */
LBM_PRESENT(nci.gid, nci.oid, "nfc.nci.mt")
LBM_PRESENT(nci.conn_id, nci.conn_id, "!nfc.nci.mt");
/* clang-format on */

#endif
