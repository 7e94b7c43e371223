// SPDX-License-Identifier: GPL-2.0
/* From a captured frame to the packet that lbm_nfc would have seen. A capture is of one controller. */
#include <wiretap/wtap.h>

#include "nci.h"
#include "nfc/packet.h"

static const struct subsystem nfc_subsystem;
static struct lbm_nfc_packet nci;
static struct __lbm_nfc ctx;
static struct lbm_peer controller;

static bool reads(int encapsulation)
{
	return encapsulation == ENCAP_NCI || encapsulation == WTAP_ENCAP_WIRESHARK_UPPER_PDU;
}

/* Returns where the packet starts in the frame, or 0 if it holds another protocol. */
static u32 read_record(const struct frame *frame, struct nci_record *record)
{
	u8 tags[] = LBM_NFC_TAGS;

	if (frame->encapsulation == ENCAP_NCI) {
		memcpy(record, frame->bytes, sizeof(*record));
		return sizeof(*record);
	}
	if (frame->size < LBM_NFC_TAGS_SIZE)
		return 0;
	tags[LBM_NFC_TAGS_RECEIVED] = frame->bytes[LBM_NFC_TAGS_RECEIVED] & 1;
	record->direction = tags[LBM_NFC_TAGS_RECEIVED] ? LBM_RX : LBM_TX;
	record->length = MAX(frame->original_size, frame->size) - LBM_NFC_TAGS_SIZE;
	if (frame->size - LBM_NFC_TAGS_SIZE < MIN(record->length, LBM_NFC_HEADER_SIZE))
		return 0;
	return memcmp(frame->bytes, tags, LBM_NFC_TAGS_SIZE) ? 0 : LBM_NFC_TAGS_SIZE;
}

static void decode(const struct frame *frame, packet_handler *handle)
{
	struct packet packet = { &nfc_subsystem,
				 .run = { .ctx = &ctx, .packet = &nci, .peer = &controller } };
	struct nci_record record;
	u32 start = read_record(frame, &record);

	if (!start)
		return;
	if (!controller.number)
		peer_start(&controller);
	nci = (struct lbm_nfc_packet){ { frame->time, record.length, record.direction } };
	lbm_nfc_set_bytes(&nci, frame->bytes + start, frame->size - start);
	packet.kind = lbm_nfc_kind_of(&nci.head);
	packet.dir = record.direction;
	handle(&packet);
}

static bool fill(struct packet *packet, u32 needs)
{
	if ((needs & LBM_NFC_NEED_TIME) && !nci.head.time)
		die("a filter reads nfc.time, and this capture gives no time for frame %llu; "
		    "record it with `adb logcat -v threadtime`",
		    guarded_frame);
	ctx = (struct __lbm_nfc){};
	return lbm_nfc_fill(&ctx, &packet->run, needs);
}

static void serialize(const struct packet *packet, GByteArray *bytes)
{
	g_byte_array_append(bytes, (const u8 *)&nci.head, sizeof(nci.head));
	g_byte_array_append(bytes, nci.payload, nci.readable);
}

static json_t *describe(const struct packet *packet)
{
	g_autofree char *data = g_base64_encode(nci.payload, nci.readable);

	return json_pack("{si si si si si si si ss}", "len", ctx.nci.len, "mt", ctx.nci.mt, "pbf",
			 ctx.nci.pbf, "gid", ctx.nci.gid, "oid", ctx.nci.oid, "conn_id",
			 ctx.nci.conn_id, "plen", ctx.nci.plen, "data", data);
}

static void forget(void)
{
	if (controller.number)
		peer_end(&controller);
	controller.number = 0;
}

REPLAY_SUBSYSTEM(nfc_subsystem) = {
	.name = "nfc",
	.formats =
		"NCI from `lbm monitor`, or as `tx|rx HEX` lines or NxpNciX and NxpNciR log lines",
	.context_size = sizeof(struct __lbm_nfc),
	.reads = reads,
	.decode = decode,
	.needs = lbm_nfc_needs,
	.fill = fill,
	.serialize = serialize,
	.describe = describe,
	.forget = forget,
};
