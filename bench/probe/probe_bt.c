// SPDX-License-Identifier: GPL-2.0
/* A received "acl" packet with 27 bytes, or the L2CAP "frame" of a data channel in it. */
#include "bt/bt.h"
#include "probe.h"

#define ACL_DATA 27

static struct sk_buff *skb;

/* The stack takes the header off and, finding no such channel, frees the frame. */
static void offer_again(void)
{
	skb_push(skb_get(skb), ACL_DATA - skb->len);
}

static void measure_frame(struct hci_conn *hcon, struct l2cap_conn *conn)
{
	struct lbm_bt_frame frame = { skb, hcon, conn };

	hcon->state = BT_CONNECTED;
	hcon->type = ACL_LINK;
	conn->hcon = hcon;
	INIT_LIST_HEAD(&conn->chan_l);
	skb_pull(skb, HCI_ACL_HDR_SIZE);
	if (hooked)
		measure(conn, skb, offer_again);
	else
		measure(&frame, NULL, NULL);
}

static int __init probe_init(void)
{
	static const u8 acl[HCI_ACL_HDR_SIZE + ACL_DATA] = { 0x40,	   0x20, ACL_DATA, 0,
							     ACL_DATA - 4, 0,	 0x40 };
	struct l2cap_conn *conn __free(kfree) = kzalloc(sizeof(*conn), GFP_KERNEL);
	struct hci_conn *hcon __free(kfree) = kzalloc(sizeof(*hcon), GFP_KERNEL);
	struct hci_dev *hdev __free(kfree) = kzalloc(sizeof(*hdev), GFP_KERNEL);

	skb = conn && hcon && hdev ? bt_skb_alloc(sizeof(acl), GFP_KERNEL) : NULL;
	if (!skb)
		return -ENOMEM;
	skb_put_data(skb, acl, sizeof(acl));
	hci_skb_pkt_type(skb) = HCI_ACLDATA_PKT;
	bt_cb(skb)->incoming = true;
	if (!strcmp(packet, "frame"))
		measure_frame(hcon, conn);
	else if (hooked)
		measure(hdev, skb, NULL);
	else
		measure(&(struct lbm_bt_hci_packet){ skb, hdev }, NULL, NULL);
	kfree_skb(skb);
	return 0;
}

module_init(probe_init);
