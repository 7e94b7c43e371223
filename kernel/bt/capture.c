// SPDX-License-Identifier: GPL-2.0
/*
 * Packets for monitors, as btmon records them. Keys turn up in many commands and
 * events, vendors' too, so without payloads only what is listed here is kept.
 */
#include <linux/unaligned.h>

#include "bt.h"

#define LE_ENHANCED_CONN_COMPLETE_V2 0x29
#define ENCRYPT_CHANGE_V2 0x59

struct monitor_header {
	__be16 index;
	__be16 opcode;
};

struct packet {
	const struct sk_buff *skb;
	const struct hci_dev *hdev;
	const struct hci_conn *conn; /* or NULL */
	u8 head[LBM_BT_HEAD_SIZE];
};

static struct packet packet_of(const struct lbm_sighting *sighting)
{
	const struct lbm_bt_hci_packet *hci = sighting->pkt;
	const struct lbm_bt_frame *frame = sighting->pkt;
	struct packet packet;

	if (lbm_bt_is_l2cap(sighting->kind))
		packet = (struct packet){ frame->skb, frame->conn->hdev, frame->conn };
	else
		packet = (struct packet){ hci->skb, hci->hdev, lbm_bt_conn_of(hci) };
	lbm_bt_read_head(packet.skb, packet.head, sizeof(packet.head));
	return packet;
}

void lbm_bt_describe(const struct lbm_sighting *sighting, struct lbm_summary *to)
{
	const struct packet packet = packet_of(sighting);
	u16 first = lbm_bt_le16(packet.head);

	to->length = packet.skb->len;
	snprintf(to->device, sizeof(to->device), "hci%u", packet.hdev->id);
	if (packet.conn)
		snprintf(to->id, sizeof(to->id), "%pMR", &packet.conn->dst);
	else if (sighting->kind == LBM_BT_KIND_EVENT && packet.head[0] == HCI_EV_CONN_REQUEST)
		snprintf(to->id, sizeof(to->id), "%pMR", packet.head + HCI_EVENT_HDR_SIZE);

	if (lbm_bt_is_l2cap(sighting->kind))
		snprintf(to->detail, sizeof(to->detail), "channel 0x%04x",
			 lbm_bt_le16(packet.head + offsetof(struct l2cap_hdr, cid)));
	else if (sighting->kind == LBM_BT_KIND_COMMAND)
		snprintf(to->detail, sizeof(to->detail), "opcode 0x%04x", first);
	else if (sighting->kind == LBM_BT_KIND_EVENT)
		snprintf(to->detail, sizeof(to->detail), "event 0x%02x", packet.head[0]);
	else if (sighting->kind == LBM_BT_KIND_OTHER)
		snprintf(to->detail, sizeof(to->detail), "type 0x%02x",
			 hci_skb_pkt_type(packet.skb));
	else
		snprintf(to->detail, sizeof(to->detail), "handle 0x%03x", hci_handle(first));
}

static bool is_harmless_command(u16 opcode)
{
	return opcode == HCI_OP_CREATE_CONN || opcode == HCI_OP_ACCEPT_CONN_REQ ||
	       opcode == HCI_OP_DISCONNECT || opcode == HCI_OP_IO_CAPABILITY_REPLY ||
	       opcode == HCI_OP_LE_CREATE_CONN || opcode == HCI_OP_READ_BD_ADDR ||
	       opcode == HCI_OP_READ_ENC_KEY_SIZE;
}

/* Those that tell the state of connections. */
static bool is_harmless_event(const u8 *head)
{
	switch (head[0]) {
	case HCI_EV_CONN_COMPLETE:
	case HCI_EV_CONN_REQUEST:
	case HCI_EV_DISCONN_COMPLETE:
	case HCI_EV_ENCRYPT_CHANGE:
	case ENCRYPT_CHANGE_V2:
	case HCI_EV_ROLE_CHANGE:
	case HCI_EV_NUM_COMP_PKTS:
	case HCI_EV_MODE_CHANGE:
	case HCI_EV_SYNC_CONN_COMPLETE:
		return true;
	case HCI_EV_CMD_COMPLETE:
		return is_harmless_command(lbm_bt_le16(head + 3));
	case HCI_EV_LE_META:
		return head[2] == HCI_EV_LE_CONN_COMPLETE ||
		       head[2] == HCI_EV_LE_ENHANCED_CONN_COMPLETE ||
		       head[2] == LE_ENHANCED_CONN_COMPLETE_V2;
	default:
		return false;
	}
}

static u32 harmless_in_frame(const u8 *head)
{
	unsigned int kind = lbm_bt_l2cap_kind(lbm_bt_le16(head + offsetof(struct l2cap_hdr, cid)));

	return kind == LBM_BT_KIND_SIGNALLING ? U16_MAX : lbm_bt_header_size(kind, head);
}

static u32 harmless_size(unsigned int kind, const u8 *head)
{
	if (lbm_bt_is_l2cap(kind))
		return harmless_in_frame(head);
	if (kind == LBM_BT_KIND_ACL && (hci_flags(lbm_bt_le16(head)) & 3) != ACL_CONT)
		return HCI_ACL_HDR_SIZE + harmless_in_frame(head + HCI_ACL_HDR_SIZE);
	if ((kind == LBM_BT_KIND_COMMAND && is_harmless_command(lbm_bt_le16(head))) ||
	    (kind == LBM_BT_KIND_EVENT && is_harmless_event(head)))
		return U16_MAX;
	return lbm_bt_header_size(kind, head);
}

static u16 opcode_of(unsigned int kind, unsigned int dir)
{
	switch (kind) {
	case LBM_BT_KIND_OTHER:
		return HCI_MON_VENDOR_DIAG;
	case LBM_BT_KIND_COMMAND:
		return HCI_MON_COMMAND_PKT;
	case LBM_BT_KIND_EVENT:
		return HCI_MON_EVENT_PKT;
	case LBM_BT_KIND_SCO:
		return dir == LBM_TX ? HCI_MON_SCO_TX_PKT : HCI_MON_SCO_RX_PKT;
	case LBM_BT_KIND_ISO:
		return dir == LBM_TX ? HCI_MON_ISO_TX_PKT : HCI_MON_ISO_RX_PKT;
	default:
		return dir == LBM_TX ? HCI_MON_ACL_TX_PKT : HCI_MON_ACL_RX_PKT;
	}
}

/* Returns what follows the monitor's header, or NULL. */
static void *add_frame(struct lbm_capture *capture, struct lbm_frame *frame,
		       const struct packet *packet, u16 opcode)
{
	struct monitor_header *header;

	frame->header_size += sizeof(*header);
	header = lbm_capture_frame(capture, frame);
	if (!header)
		return NULL;
	*header = (struct monitor_header){ cpu_to_be16(packet->hdev->id), cpu_to_be16(opcode) };
	return header + 1;
}

/* An L2CAP frame goes as one ACL packet. */
static void add_packet(struct lbm_capture *capture, const struct lbm_sighting *sighting,
		       const struct packet *packet)
{
	u32 acl_size = lbm_bt_is_l2cap(sighting->kind) ? HCI_ACL_HDR_SIZE : 0;
	struct lbm_frame frame = { acl_size, packet->skb->len,
				   harmless_size(sighting->kind, packet->head) };
	u8 *to = add_frame(capture, &frame, packet, opcode_of(sighting->kind, sighting->dir));

	if (!to)
		return;
	if (acl_size) {
		put_unaligned_le16(hci_handle_pack(packet->conn->handle, ACL_START), to);
		put_unaligned_le16(min_t(u32, frame.length, U16_MAX), to + 2);
	}
	if (skb_copy_bits(packet->skb, 0, to + acl_size, frame.kept))
		lbm_capture_cut(capture);
}

static void add_note(struct lbm_capture *capture, const struct packet *packet)
{
	static const char note[] = "LBM objects to an L2CAP frame in the ACL packets next to this";
	char *to = add_frame(capture, &(struct lbm_frame){ sizeof(note) }, packet,
			     HCI_MON_SYSTEM_NOTE);

	if (to)
		memcpy(to, note, sizeof(note));
}

/* Who records everything has an L2CAP frame as its ACL packets, unless it never became any. */
void lbm_bt_capture(const struct lbm_sighting *sighting, struct lbm_capture *capture)
{
	const struct packet packet = packet_of(sighting);

	if (!capture->all || !lbm_bt_is_l2cap(sighting->kind) ||
	    (sighting->dir == LBM_TX && sighting->fate == LBM_FATE_DROPPED))
		add_packet(capture, sighting, &packet);
	else if (sighting->fate != LBM_FATE_ALLOWED)
		add_note(capture, &packet);
}
