// SPDX-License-Identifier: GPL-2.0
/* Writing pcapng, in this machine's byte order. libpcap cannot, and libwiretap is for the SDK. */
#include <string.h>

#include "monitor.h"
#include "parser.h"

#define BYTE_ORDER_MAGIC 0x1a2b3c4d

enum { INTERFACE_BLOCK = 1, PACKET_BLOCK = 6, SECTION_BLOCK = 0x0a0d0d0a };

enum {
	COMMENT = 1,
	INTERFACE_NAME = 2,
	SECTION_APPLICATION = 4,
	PACKET_DROP_COUNT = 4,
	INTERFACE_RESOLUTION = 9,
};

/* A piece of a block: an option if it has a code, and then left out if it is empty. */
struct piece {
	const void *bytes;
	uint32_t size;
	uint16_t code;
};

static uint32_t padding_of(uint32_t size)
{
	return -size % 4;
}

static void write_block(FILE *out, uint32_t type, const struct piece *pieces, size_t count)
{
	static const uint32_t zero;
	uint32_t size = 4 * sizeof(uint32_t); /* its type, the options' end, and this twice */

	for (const struct piece *piece = pieces; piece < pieces + count; piece++)
		size += (piece->code && piece->size ? 4 : 0) + piece->size +
			padding_of(piece->size);
	fwrite((uint32_t[]){ type, size }, sizeof(uint32_t), 2, out);
	for (const struct piece *piece = pieces; piece < pieces + count; piece++) {
		if (piece->code && piece->size)
			fwrite((uint16_t[]){ piece->code, piece->size }, sizeof(uint16_t), 2, out);
		fwrite(piece->bytes, 1, piece->size, out);
		fwrite(&zero, 1, padding_of(piece->size), out);
	}
	fwrite((uint32_t[]){ 0, size }, sizeof(uint32_t), 2, out);
}

void pcapng_begin(struct pcapng *file)
{
	static const char application[] = "lbm monitor " LBM_VERSION;
	const struct {
		uint32_t magic;
		uint16_t major, minor;
		int64_t length;
	} header = { BYTE_ORDER_MAGIC, 1, 0, -1 };
	const struct piece pieces[] = {
		{ &header, sizeof(header) },
		{ application, sizeof(application) - 1, SECTION_APPLICATION },
	};

	write_block(file->out, SECTION_BLOCK, pieces, ARRAY_SIZE(pieces));
}

/* Each is described just before its first packet. */
static uint32_t interface_of(struct pcapng *file, const struct lbm_event *event)
{
	static const uint8_t nanoseconds = 9;
	const struct {
		uint16_t link_type, reserved;
		uint32_t snapshot_length;
	} header = { event->link_type };
	const struct piece pieces[] = {
		{ &header, sizeof(header) },
		{ event->subsystem, strlen(event->subsystem), INTERFACE_NAME },
		{ &nanoseconds, sizeof(nanoseconds), INTERFACE_RESOLUTION },
	};

	for (size_t i = 0; i < file->interface_count; i++)
		if (file->link_types[i] == event->link_type)
			return i;
	write_block(file->out, INTERFACE_BLOCK, pieces, ARRAY_SIZE(pieces));
	APPEND(file->link_types, file->interface_count, event->link_type);
	return file->interface_count - 1;
}

void pcapng_add(struct pcapng *file, const struct lbm_event *event, const char *comment,
		uint64_t lost)
{
	const uint32_t header[] = { interface_of(file, event), event->time >> 32, event->time,
				    event->frame_size, event->frame_length };
	const struct piece pieces[] = {
		{ header, sizeof(header) },
		{ event->frame, event->frame_size },
		{ comment, strnlen(comment, UINT16_MAX), COMMENT },
		{ &lost, lost ? sizeof(lost) : 0, PACKET_DROP_COUNT },
	};

	write_block(file->out, PACKET_BLOCK, pieces, ARRAY_SIZE(pieces));
}
