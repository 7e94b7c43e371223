// SPDX-License-Identifier: GPL-2.0
/*
 * nfc/my-filter: the controller gets no proprietary commands.
 *
 * Some drivers need those to set their controller up.
 */
#include <lbm_helpers.h>

/* The opcode of each dropped command. */
LBM_RINGBUF(refused, 4096);

LBM_FILTER(nfc, nfc_my_filter, LBM_TX | LBM_NFC_COMMAND)
{
	__u16 opcode = lbm_nfc_opcode(ctx);

	if (ctx->nci.gid != NCI_GID_PROPRIETARY)
		return LBM_ALLOW;

	bpf_ringbuf_output(&refused, &opcode, sizeof(opcode), 0);
	return lbm_drop("proprietary command");
}
