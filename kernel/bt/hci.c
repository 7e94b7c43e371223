// SPDX-License-Identifier: GPL-2.0
/* HCI packets, whether the stack's, a raw socket's or a user channel's. */
#include "bt.h"

static __always_inline size_t kind(const void *pkt)
{
	const struct lbm_bt_hci_packet *packet = pkt;

	return lbm_bt_hci_kind(hci_skb_pkt_type(packet->skb));
}

/* In the dispatch's read section, which the connection outlives. */
struct hci_conn *lbm_bt_conn_of(const struct lbm_bt_hci_packet *packet)
{
	u8 head[LBM_BT_HEAD_SIZE];
	u16 handle;

	lbm_bt_read_head(packet->skb, head, sizeof(head));
	if (!lbm_bt_handle_of(kind(packet), head, packet->skb->len, &handle))
		return NULL;
	return hci_conn_hash_lookup_handle(packet->hdev, handle);
}

static struct lbm_flow *get(const void *pkt, unsigned int dir)
{
	const struct lbm_bt_hci_packet *packet = pkt;

	return lbm_bt_flow_get(packet->hdev, lbm_bt_conn_of(packet), kind(packet), dir);
}

static noinline bool fill_any(const struct lbm_bt_hci_packet *packet, struct lbm_flow *flow,
			      u32 needs)
{
	lbm_bt_ctx(flow)->hci.type = hci_skb_pkt_type(packet->skb);
	return lbm_bt_fill_skb(flow, packet->skb,
			       needs & LBM_BT_NEED_CONN ? lbm_bt_conn_of(packet) : NULL,
			       kind(packet), needs);
}

static __always_inline bool fill(struct lbm_flow *flow, void *pkt, unsigned int dir, u32 needs)
{
	const struct lbm_bt_hci_packet *packet = pkt;
	const struct sk_buff *skb = packet->skb;

	if (unlikely(needs != LBM_BT_NEED_BASICS))
		return fill_any(packet, flow, needs);
	lbm_bt_ctx(flow)->hci.type = hci_skb_pkt_type(skb);
	lbm_bt_fill_hci_basics(lbm_bt_ctx(flow), skb->len);
	return true;
}

static const struct lbm_path path = {
	.subsys = &lbm_bt_subsys,
	.kind = kind,
	.find = lbm_bt_flow_find,
	.create = get,
	.prepare = lbm_bt_flow_prepare,
	.fill = fill,
};

LBM_DEFINE_FILTER_PKT(lbm_bt_filter_hci_rx, &path, LBM_RX)
LBM_DEFINE_FILTER_PKT(lbm_bt_filter_hci_tx, &path, LBM_TX)

/*
 * The receive queue's worker shows each packet to the monitor before anything
 * else. Unlike in hci_recv_frame(), the stack has by then taken in the events
 * before it, so a packet's connection is known and up to date.
 */
static void on_monitor(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
		       struct ftrace_regs *regs)
{
	struct lbm_bt_hci_packet packet = { lbm_hook_arg(regs, 1), lbm_hook_arg(regs, 0) };
	const struct sk_buff *skb = packet.skb;

	if (!bt_cb(skb)->incoming && hci_skb_pkt_type(skb) != HCI_DIAG_PKT)
		return;
	if (skb->mark != LBM_BT_OURS && unlikely(lbm_bt_filter_hci_rx(&packet)))
		lbm_bt_drop_received(packet.hdev, packet.skb);
}

static void on_send(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
		    struct ftrace_regs *regs)
{
	struct lbm_bt_hci_packet packet = { lbm_hook_arg(regs, 1), lbm_hook_arg(regs, 0) };

	if (unlikely(lbm_bt_filter_hci_tx(&packet)))
		lbm_hook_redirect(regs, lbm_bt_drop_sent);
}

static struct lbm_hook hooks[] = {
	{ BLUETOOTH("hci_send_to_monitor"), on_monitor },
	{ BLUETOOTH("hci_send_frame"), on_send, .redirects = true },
};

int lbm_bt_hci_arm(void)
{
	return lbm_hooks_arm(hooks, ARRAY_SIZE(hooks));
}

void lbm_bt_hci_disarm(void)
{
	lbm_hooks_disarm(hooks, ARRAY_SIZE(hooks));
}
