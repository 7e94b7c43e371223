// SPDX-License-Identifier: GPL-2.0
/*
 * The NCI core waits for responses, replies and credits. In place of one that
 * is dropped it gets a packet of ours, which keeps its turn in the queue.
 */
#include "nfc.h"

#define STAND_IN 0x4c424d /* as an skb's mark, which no controller can set */

bool lbm_nfc_is_stand_in(const struct sk_buff *skb)
{
	return skb->mark == STAND_IN;
}

/* With no memory, the core's own timers end the wait. */
static void stand_in(struct nci_dev *ndev, u8 type, u16 opcode, const u8 *payload, u8 size)
{
	u8 header[] = { nci_opcode_gid(opcode), nci_opcode_oid(opcode), size };
	struct sk_buff *skb = alloc_skb(sizeof(header) + size, GFP_ATOMIC | __GFP_NOWARN);

	if (!skb)
		return;
	nci_mt_set(header, type);
	skb_put_data(skb, header, sizeof(header));
	skb_put_data(skb, payload, size);
	skb->mark = STAND_IN;
	nci_recv_frame(ndev, skb);
}

/* The core matches no response to its command, and of this one reads only the status. */
static void fail_request(struct nci_dev *ndev)
{
	static const u8 rejected[] = { NCI_STATUS_REJECTED, 0 };

	stand_in(ndev, NCI_MT_RSP_PKT, NCI_OP_CORE_SET_CONFIG_RSP, rejected, sizeof(rejected));
}

static void fail_exchange(struct nci_dev *ndev, u8 conn_id)
{
	const u8 error[] = { NCI_STATUS_REJECTED, conn_id };

	stand_in(ndev, NCI_MT_NTF_PKT, NCI_OP_CORE_INTF_ERROR_NTF, error, sizeof(error));
}

/* Passes on the entries that are whole, and nothing else. */
static void keep_credits(struct nci_dev *ndev, const u8 *payload, u32 size)
{
	u8 credits[sizeof(struct nci_core_conn_credit_ntf)];

	if (size < 1 + sizeof(struct conn_credit_entry))
		return;
	size = min_t(u32, size, sizeof(credits));
	memcpy(credits, payload, size);
	credits[0] = min_t(u32, credits[0], (size - 1) / sizeof(struct conn_credit_entry));
	stand_in(ndev, NCI_MT_NTF_PKT, NCI_OP_CORE_CONN_CREDITS_NTF, credits,
		 1 + credits[0] * sizeof(struct conn_credit_entry));
}

static void replace_notification(struct nci_dev *ndev, const struct lbm_nfc_packet *packet)
{
	switch (nci_opcode(packet->head.header)) {
	case NCI_OP_CORE_CONN_CREDITS_NTF:
		keep_credits(ndev, packet->payload, packet->readable);
		break;
	case NCI_OP_RF_INTF_ACTIVATED_NTF:
	case NCI_OP_CORE_GENERIC_ERROR_NTF:
		if (atomic_read(&ndev->state) != NCI_W4_HOST_SELECT)
			break;
		fallthrough;
	case NCI_OP_CORE_RESET_NTF:
	case NCI_OP_RF_DEACTIVATE_NTF:
	case NCI_OP_NFCEE_DISCOVER_NTF:
		/* These end a request that has had its response. */
		fail_request(ndev);
	}
}

int lbm_nfc_drop_received(struct nci_dev *ndev, struct sk_buff *skb)
{
	struct lbm_nfc_packet packet = lbm_nfc_packet_of(skb, LBM_RX);
	enum lbm_nfc_kind kind = lbm_nfc_kind_of(&packet.head);

	if (kind == LBM_NFC_KIND_DATA)
		fail_exchange(ndev, nci_conn_id(packet.head.header));
	else if (kind == LBM_NFC_KIND_RESPONSE && !atomic_read(&ndev->cmd_cnt))
		fail_request(ndev);
	else if (kind == LBM_NFC_KIND_NOTIFICATION)
		replace_notification(ndev, &packet);
	dev_kfree_skb_any(skb);
	return 0;
}

int lbm_nfc_drop_frame(struct nci_dev *ndev, struct sk_buff *skb)
{
	if (current_work() == &ndev->cmd_work)
		fail_request(ndev);
	kfree_skb(skb);
	return -EPERM;
}

int lbm_nfc_drop_data(struct nci_dev *ndev, u8 conn_id, struct sk_buff *skb)
{
	kfree_skb(skb);
	return -EPERM;
}

/* Whether an earlier segment of this packet's message was dropped. Notes this one's fate. */
bool lbm_nfc_in_cut_message(const struct nci_dev *ndev, const struct lbm_nfc_head *head,
			    bool dropped)
{
	enum lbm_nfc_kind kind = lbm_nfc_kind_of(head);
	struct lbm_nfc_controller *controller;
	u8 conn_id = nci_conn_id(head->header);
	bool cut;

	guard(rcu)();
	controller = lbm_nfc_controller_of(ndev);
	if (!controller)
		return false;
	/* The rest never comes from a tag that has left. */
	if (kind == LBM_NFC_KIND_NOTIFICATION && !dropped &&
	    nci_opcode(head->header) == NCI_OP_RF_INTF_ACTIVATED_NTF)
		clear_bit(NCI_STATIC_RF_CONN_ID, &controller->cut);
	if (kind != LBM_NFC_KIND_DATA)
		return false;
	cut = test_bit(conn_id, &controller->cut);
	assign_bit(conn_id, &controller->cut, (cut || dropped) && nci_pbf(head->header));
	return cut;
}

/* Or the segments before a dropped one would begin the next message. Only rx_work may do this. */
void lbm_nfc_forget_segments(struct nci_dev *ndev, const struct sk_buff *notification)
{
	if (!lbm_nfc_is_stand_in(notification) ||
	    nci_opcode(notification->data) != NCI_OP_CORE_INTF_ERROR_NTF)
		return;
	kfree_skb(ndev->rx_data_reassembly);
	ndev->rx_data_reassembly = NULL;
}
