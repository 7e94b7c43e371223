// SPDX-License-Identifier: GPL-2.0
/*
 * bt/blueborne: CVE-2017-1000251. Linux before 4.13.2 copied the options of an
 * L2CAP configuration response to a 64-byte buffer on its stack. A frame is
 * judged once for each of its commands, so the response cannot hide behind another.
 *
 * It checks only the options' total. bt/wellformed checks each one's length.
 */
#include <lbm_helpers.h>

#define CONFIGURATION_RESPONSE 0x05
#define BEFORE_OPTIONS 6 /* channel, flags and result */
#define BUFFER_SIZE 64

LBM_FILTER(bt, bt_blueborne, LBM_RX | LBM_BT_SIGNALLING)
{
	if (ctx->l2cap.sig.cmd.code == CONFIGURATION_RESPONSE &&
	    ctx->l2cap.sig.cmd.len > BEFORE_OPTIONS + BUFFER_SIZE)
		return lbm_drop("configuration response has over 64 bytes of options");
	return LBM_ALLOW;
}
