/* SPDX-License-Identifier: (LGPL-2.1 OR BSD-2-Clause) */
/* What an NFC filter sees. Headers, field table and docs are generated from this. */
#ifndef LBM_NFC_CONTEXT_H
#define LBM_NFC_CONTEXT_H

#include "lbm_field.h"

/* For the notes after the context. */
/* clang-format off */
#define LBM_NFC_MESSAGE \
	LBM_CODE(direction, "nfc.direction") LBM_CODE(group, "nfc.nci.gid") \
	LBM_CODE(opcode, "nfc.nci.oid") LBM_LENGTH(length, "nfc.data_length")
/* clang-format on */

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
LBM_PRESENT(nci.conn_id, nci.conn_id, "!nfc.nci.mt")

LBM_MESSAGES("broken packet", "nfc.nci.len < 3 || nfc.nci.mt > 3",
	     LBM_CODE(direction, "nfc.direction") LBM_LENGTH(length, "nfc.nci.len"))
LBM_MESSAGES("data", "nfc.nci.mt == 0",
	     LBM_CODE(direction, "nfc.direction") LBM_CODE(connection, "nfc.nci.conn_id")
	     LBM_AMOUNT(size, "nfc.data_length"))
LBM_RECOVERY("CORE_RESET", "nfc.nci.gid == 0 && nfc.nci.oid == 0 && nfc.nci.mt != 3 && "
	     "nfc.data_length <= 3", LBM_LANE("0"))
LBM_ESSENTIAL("credits and errors",
	      "nfc.nci.mt == 3 && nfc.nci.gid == 0 && nfc.nci.oid >= 6 && nfc.nci.oid <= 8")
LBM_ESSENTIAL("a command's failure", "nfc.nci.mt == 2 && nfc.data_length == 1 && nfc.data[0] != 0")
LBM_MESSAGES("command", "nfc.nci.mt == 1", LBM_NFC_MESSAGE LBM_LANE("0"))
LBM_MESSAGES("response", "nfc.nci.mt == 2", LBM_NFC_MESSAGE LBM_LANE("0") LBM_FOLLOWS)
LBM_MESSAGES("notification", "nfc.nci.mt == 3", LBM_NFC_MESSAGE);
/* clang-format on */

#endif
