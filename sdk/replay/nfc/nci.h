/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LBM_REPLAY_NCI_H
#define LBM_REPLAY_NCI_H

#include "replay.h"

/* NCI has no link type, so this lies beyond libwiretap's. */
#define ENCAP_NCI 0x10000

/* A frame is this, and then as much of the packet as was kept. Its time is 0 if unknown. */
struct nci_record {
	u32 direction;
	u32 length;
};

#endif
