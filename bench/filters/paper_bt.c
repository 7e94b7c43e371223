// SPDX-License-Identifier: GPL-2.0
/*
 * HCI-1 and L2CAP-1 of the LBM paper (IEEE S&P 2019, section V-A), for comparison
 * only. The paper prints HCI-1, and says that L2CAP-1 is in the same style.
 */
#include <lbm_helpers.h>

LBM_FILTER(bt, hci_1, LBM_RX | LBM_BT_HCI)
{
	return (ctx->hci.type == 1 && ctx->hci.len < 3) ||
	       (ctx->hci.type == 2 && ctx->hci.len < 4) ||
	       (ctx->hci.type == 3 && ctx->hci.len < 3) || (ctx->hci.type == 4 && ctx->hci.len < 2);
}

LBM_FILTER(bt, l2cap_1, LBM_RX | LBM_BT_L2CAP)
{
	return (ctx->l2cap.cid == 1 && ctx->l2cap.len < 4) ||
	       (ctx->l2cap.cid == 2 && ctx->l2cap.len < 2) ||
	       (ctx->l2cap.cid == 5 && ctx->l2cap.len < 4) || ctx->l2cap.len < 1;
}
