// SPDX-License-Identifier: GPL-2.0
/* From an NCI packet to a context and a payload. The module and replay both compile this. */
#include "packet.h"

#define READS(field) LBM_READS(reads, struct __lbm_nfc, field, field)

/* NCI is too slow to gain from kept verdicts, so every filter runs on every packet. */
u32 lbm_nfc_needs(const u8 *reads, bool pure, unsigned int kind)
{
	return LBM_NEED_FLOW | LBM_NFC_NEED_HEADER | (READS(time) ? LBM_NFC_NEED_TIME : 0) |
	       (READS(data) ? LBM_NFC_NEED_DATA : 0);
}

/* Splits the first @size bytes of a packet into its header and payload. */
void lbm_nfc_set_bytes(struct lbm_nfc_packet *packet, const u8 *bytes, u32 size)
{
	u32 header_size = min_t(u32, size, LBM_NFC_HEADER_SIZE);

	memcpy(packet->head.header, bytes, header_size);
	packet->payload = bytes + header_size;
	packet->readable = size - header_size;
}

static u8 message_type(const struct lbm_nfc_head *head)
{
	return head->header[0] >> 5;
}

enum lbm_nfc_kind lbm_nfc_kind_of(const struct lbm_nfc_head *head)
{
	if (head->length < LBM_NFC_HEADER_SIZE)
		return LBM_NFC_KIND_INVALID;
	return min_t(u8, message_type(head), LBM_NFC_KIND_INVALID);
}

static bool copy_payload(const struct lbm_run *run, u32 offset, void *to, u32 size)
{
	const struct lbm_nfc_packet *packet = run->packet;

	memcpy(to, packet->payload + offset, size);
	return true;
}

/* Fills a zeroed @ctx from @run's packet. False if bytes in @needs are out of reach. */
bool lbm_nfc_fill(struct __lbm_nfc *ctx, struct lbm_run *run, u32 needs)
{
	const struct lbm_nfc_packet *packet = run->packet;
	const struct lbm_nfc_head *head = &packet->head;
	u32 size;

	ctx->nci.len = head->length;
	ctx->nci.mt = message_type(head);
	ctx->nci.pbf = head->header[0] >> 4 & 1;
	if (ctx->nci.mt == LBM_NFC_KIND_DATA) {
		ctx->nci.conn_id = head->header[0] & 0x0f;
	} else {
		ctx->nci.gid = head->header[0] & 0x0f;
		ctx->nci.oid = head->header[1] & 0x3f;
	}
	ctx->nci.plen = head->header[2];
	ctx->data_length = head->length - min_t(u32, head->length, LBM_NFC_HEADER_SIZE);
	ctx->time = head->time;
	ctx->direction = head->direction;

	run->length = ctx->data_length;
	run->readable = packet->readable;
	run->copy = copy_payload;
	size = needs & LBM_NFC_NEED_DATA ? min_t(u32, run->length, sizeof(ctx->data)) : 0;
	return size <= run->readable && copy_payload(run, 0, ctx->data, size);
}
