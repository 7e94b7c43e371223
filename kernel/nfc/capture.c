// SPDX-License-Identifier: GPL-2.0
/* Packets for monitors. Even control packets tell of the card, so only headers are harmless. */
#include "nfc.h"

static u32 header_size(const struct lbm_nfc_head *head)
{
	return min_t(u32, head->length, LBM_NFC_HEADER_SIZE);
}

void lbm_nfc_describe(const struct lbm_sighting *sighting, struct lbm_summary *to)
{
	const struct lbm_nfc_packet *packet = sighting->pkt;
	const u8 *header = packet->head.header;

	to->length = packet->head.length - header_size(&packet->head);
	strscpy(to->device, packet->controller);
	if (sighting->kind == LBM_NFC_KIND_DATA)
		snprintf(to->detail, sizeof(to->detail), "connection %u", nci_conn_id(header));
	else
		snprintf(to->detail, sizeof(to->detail), "group 0x%x, opcode 0x%02x",
			 header[0] & 0x0f, header[1] & 0x3f);
}

void lbm_nfc_capture(const struct lbm_sighting *sighting, struct lbm_capture *capture)
{
	const struct lbm_nfc_packet *packet = sighting->pkt;
	u32 size = header_size(&packet->head);
	struct lbm_frame frame = { LBM_NFC_TAGS_SIZE + size, packet->head.length - size };
	u8 *to = lbm_capture_frame(capture, &frame);

	if (!to)
		return;
	memcpy(to, LBM_NFC_TAGS, LBM_NFC_TAGS_SIZE);
	to[LBM_NFC_TAGS_RECEIVED] = sighting->dir == LBM_RX;
	memcpy(to + LBM_NFC_TAGS_SIZE, packet->head.header, size);
	if (frame.kept <= packet->readable)
		memcpy(to + frame.header_size, packet->payload, frame.kept);
	else
		lbm_capture_cut(capture);
}
