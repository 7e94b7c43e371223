/* SPDX-License-Identifier: GPL-2.0 */
/*
 * HCI (ETSI TS 102 622), which reaches secure elements over an NCI connection.
 * A message is a chain of HCP packets, and NCI may cut each into segments.
 */
#pragma once

#include "common.h"

#define DESTINATION_NFCEE 3
#define PROTOCOL_HCI_ACCESS 1
#define STATIC_HCI_CONNECTION 1 /* in NCI 2 */

#define HCP_LAST 0x80
#define MAX_PIPE 127
#define ADMIN_PIPE 1
#define PIPE_INFO_SIZE 5 /* two hosts, two gates, and last the pipe */

/* A message's first byte: its type, and an instruction. */
#define HCI_TYPE 0xc0
#define HCI_COMMAND 0x00
#define HCI_RESPONSE 0x80
#define ADM_CREATE_PIPE (HCI_COMMAND | 0x10)
#define ADM_NOTIFY_PIPE_CREATED (HCI_COMMAND | 0x12)
#define ANY_OK (HCI_RESPONSE | 0x00)

/* Of CORE_CONN_CREATE_CMD, whose parameter is an NFCEE and a protocol. */
static bool asks_for_hci(const struct __lbm_nfc *ctx)
{
	return lbm_u8(ctx, 0) == DESTINATION_NFCEE && lbm_u8(ctx, 5) == PROTOCOL_HCI_ACCESS;
}

static bool is_hci(const struct __lbm_nfc *ctx, const struct memory *memory)
{
	return memory->hci_connections >> ctx->nci.conn_id & 1 ||
	       (memory->version == VERSION_2 && ctx->nci.conn_id == STATIC_HCI_CONNECTION);
}

static void add_segment(const struct __lbm_nfc *ctx, struct hci_stream *stream)
{
	struct hci_message *message = &stream->pending;
	__u32 offset = 0;

	if (!stream->in_packet) {
		*message = stream->accepted;
		stream->packet_header = lbm_u8(ctx, offset++);
	}
	if (message->size < sizeof(message->start)) {
		__u64 bytes = lbm_le32(ctx, offset) | (__u64)lbm_le32(ctx, offset + 4) << 32;

		message->start |= bytes << 8 * message->size;
		message->size += ctx->data_length - offset;
	}
	stream->in_packet = ctx->nci.pbf;
}

/* Linux takes a response on any pipe, and with any code, for the one that it awaits. */
static problem check_received(const struct hci_message *message, __u8 pipe, bool creating_pipe)
{
	__u8 header = message->start, created = message->start >> 8 * PIPE_INFO_SIZE;
	bool announces = pipe == ADMIN_PIPE && header == ADM_NOTIFY_PIPE_CREATED;

	REQUIRE(message->size, "HCI message has no header");
	if (!announces && !(creating_pipe && (header & HCI_TYPE) == HCI_RESPONSE))
		return NULL;
	REQUIRE(message->size > PIPE_INFO_SIZE || (!announces && header != ANY_OK),
		"HCI message is too short for a created pipe");
	REQUIRE(created <= MAX_PIPE, "created pipe's id is above 127");
	return NULL;
}

static problem check_hci(const struct __lbm_nfc *ctx, struct memory *memory)
{
	struct hci_stream *stream = ctx->direction == LBM_TX ? &memory->sent : &memory->received;
	__u8 pipe, header;
	problem found;

	if (!ctx->nci.plen)
		return NULL;
	add_segment(ctx, stream);
	if (stream->in_packet)
		return NULL;
	if (!(stream->packet_header & HCP_LAST)) {
		stream->accepted = stream->pending;
		return NULL;
	}

	pipe = stream->packet_header & MAX_PIPE;
	header = stream->pending.start;
	if (ctx->direction == LBM_TX && (header & HCI_TYPE) == HCI_COMMAND)
		memory->creating_pipe = pipe == ADMIN_PIPE && header == ADM_CREATE_PIPE;
	found = ctx->direction == LBM_RX ?
			check_received(&stream->pending, pipe, memory->creating_pipe) :
			NULL;
	/* After a drop the stack still has the earlier packets, and joins the next to them. */
	if (!found)
		stream->accepted = (struct hci_message){};
	return found;
}
