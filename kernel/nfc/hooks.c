// SPDX-License-Identifier: GPL-2.0
/* Every packet of every NCI driver passes these functions of the NCI core. */
#include "nfc.h"

static void on_recv_frame(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			  struct ftrace_regs *regs)
{
	struct nci_dev *ndev = lbm_hook_arg(regs, 0);
	struct sk_buff *skb = lbm_hook_arg(regs, 1);
	struct lbm_nfc_packet packet;
	bool dropped;

	if (!ndev || lbm_nfc_is_stand_in(skb))
		return;
	packet = lbm_nfc_packet_of(skb, LBM_RX);
	dropped = lbm_nfc_filter_pkt(ndev, &packet);
	if (lbm_nfc_in_cut_message(ndev, &packet.head, dropped) || dropped)
		lbm_hook_redirect(regs, lbm_nfc_drop_received);
}

static void on_send_frame(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			  struct ftrace_regs *regs)
{
	struct nci_dev *ndev = lbm_hook_arg(regs, 0);
	struct lbm_nfc_packet packet = lbm_nfc_packet_of(lbm_hook_arg(regs, 1), LBM_TX);

	/* What tx_work sends has passed on_send_data(). */
	if (ndev && current_work() != &ndev->tx_work && lbm_nfc_filter_pkt(ndev, &packet))
		lbm_hook_redirect(regs, lbm_nfc_drop_frame);
}

/*
 * Judges the packets that a message is about to become. No credit is spent yet,
 * and no segment has left that the controller would join to the next message.
 */
static void on_send_data(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			 struct ftrace_regs *regs)
{
	struct nci_dev *ndev = lbm_hook_arg(regs, 0);
	u8 conn_id = (unsigned long)lbm_hook_arg(regs, 1);
	const struct sk_buff *skb = lbm_hook_arg(regs, 2);
	int limit = nci_conn_max_data_pkt_payload_size(ndev, conn_id);
	bool dropped = false;
	u32 offset = 0;

	do {
		u8 size = min_t(u32, skb->len - offset, limit > 0 ? limit : NCI_MAX_PAYLOAD_SIZE);
		struct lbm_nfc_packet packet = {
			.head = { 0, NCI_DATA_HDR_SIZE + size, LBM_TX, { conn_id, 0, size } },
			.payload = skb->data + offset,
			.readable = skb_is_nonlinear(skb) ? 0 : size,
		};

		offset += size;
		nci_pbf_set(packet.head.header, offset < skb->len);
		dropped |= lbm_nfc_filter_pkt(ndev, &packet);
	} while (offset < skb->len);
	if (dropped)
		lbm_hook_redirect(regs, lbm_nfc_drop_data);
}

static void on_notification(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			    struct ftrace_regs *regs)
{
	lbm_nfc_forget_segments(lbm_hook_arg(regs, 0), lbm_hook_arg(regs, 1));
}

static struct lbm_hook hooks[] = {
	{ "nci:nci_ntf_packet", on_notification },
	{ "nci:nci_recv_frame", on_recv_frame, .redirects = true },
	{ "nci:nci_send_frame", on_send_frame, .redirects = true },
	{ "nci:nci_send_data", on_send_data, .redirects = true },
};

int lbm_nfc_arm(void)
{
	lbm_nfc_forget_cuts();
	return lbm_hooks_arm(hooks, ARRAY_SIZE(hooks));
}

void lbm_nfc_disarm(void)
{
	lbm_hooks_disarm(hooks, ARRAY_SIZE(hooks));
}
