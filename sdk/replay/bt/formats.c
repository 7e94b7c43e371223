// SPDX-License-Identifier: GPL-2.0
/* How each recorder says what type a packet has and which way it went. */
#include <wiretap/wtap.h>

#include "hci.h"

#define DIAGNOSTIC_PACKET 0xf0
#define NEW_INDEX_ADDRESS 2

enum {
	MONITOR_NEW_INDEX = 0,
	MONITOR_DELETE_INDEX = 1,
	MONITOR_CLOSE_INDEX = 9,
	MONITOR_INDEX_INFO = 10,
};

/* What a recorder's own number for a record stands for. Type 0: no packet. */
struct code {
	u8 type;
	u8 dir;
};

typedef bool reader(const struct frame *frame, struct record *record);

union pseudo_header {
	struct p2p_phdr p2p;
	struct bthci_phdr bthci;
	struct btmon_phdr btmon;
};

static union pseudo_header pseudo_header(const struct frame *frame)
{
	union pseudo_header header;

	_Static_assert(sizeof(header) <= sizeof(frame->pseudo_header), "a frame keeps too little");
	memcpy(&header, frame->pseudo_header, sizeof(header));
	return header;
}

static bool take_byte(struct record *record, u8 *byte)
{
	if (!record->payload.captured)
		return false;
	*byte = record->payload.bytes[0];
	record->payload = payload_after(record->payload, 1);
	return true;
}

static bool look_up(struct record *record, const struct code *codes, size_t count, size_t number)
{
	if (number >= count)
		return false;
	record->type = codes[number].type;
	record->dir = codes[number].dir;
	return record->type;
}

/* The link type has no direction, but a pcapng file may note one beside the frame. */
static bool read_h4(const struct frame *frame, struct record *record)
{
	if (PACK_FLAGS_DIRECTION(frame->flags) == PACK_FLAGS_DIRECTION_INBOUND)
		record->dir = LBM_RX;
	else if (PACK_FLAGS_DIRECTION(frame->flags) == PACK_FLAGS_DIRECTION_OUTBOUND)
		record->dir = LBM_TX;
	return take_byte(record, &record->type);
}

static bool read_directed_h4(const struct frame *frame, struct record *record)
{
	record->dir = pseudo_header(frame).p2p.sent ? LBM_TX : LBM_RX;
	return take_byte(record, &record->type);
}

/* libwiretap numbers its channels as H4 does its types. */
static bool read_bare_hci(const struct frame *frame, struct record *record)
{
	record->dir = pseudo_header(frame).bthci.sent ? LBM_TX : LBM_RX;
	record->type = pseudo_header(frame).bthci.channel;
	return true;
}

static bool read_packetlogger(const struct frame *frame, struct record *record)
{
	static const struct code codes[] = {
		[0] = { LBM_BT_COMMAND_PACKET, LBM_TX }, [1] = { LBM_BT_EVENT_PACKET, LBM_RX },
		[2] = { LBM_BT_ACL_PACKET, LBM_TX },	 [3] = { LBM_BT_ACL_PACKET, LBM_RX },
		[8] = { LBM_BT_SCO_PACKET, LBM_TX },	 [9] = { LBM_BT_SCO_PACKET, LBM_RX },
	};
	u8 number;

	return take_byte(record, &number) && look_up(record, codes, ARRAY_SIZE(codes), number);
}

static bool read_monitor(const struct frame *frame, struct record *record)
{
	static const struct code codes[] = {
		[2] = { LBM_BT_COMMAND_PACKET, LBM_TX }, [3] = { LBM_BT_EVENT_PACKET, LBM_RX },
		[4] = { LBM_BT_ACL_PACKET, LBM_TX },	 [5] = { LBM_BT_ACL_PACKET, LBM_RX },
		[6] = { LBM_BT_SCO_PACKET, LBM_TX },	 [7] = { LBM_BT_SCO_PACKET, LBM_RX },
		[11] = { DIAGNOSTIC_PACKET, LBM_RX },	 [18] = { LBM_BT_ISO_PACKET, LBM_TX },
		[19] = { LBM_BT_ISO_PACKET, LBM_RX },
	};
	const struct btmon_phdr header = pseudo_header(frame).btmon;

	record->index = header.adapter_id;
	switch (header.opcode) {
	case MONITOR_NEW_INDEX:
		record->payload = payload_after(record->payload, NEW_INDEX_ADDRESS);
		__attribute__((fallthrough));
	case MONITOR_INDEX_INFO:
		record->meaning = RECORD_ADDRESS;
		return record->payload.captured >= ADDRESS_SIZE;
	case MONITOR_CLOSE_INDEX:
		record->meaning = RECORD_CLOSED;
		return true;
	case MONITOR_DELETE_INDEX:
		record->meaning = RECORD_REMOVED;
		return true;
	default:
		return look_up(record, codes, ARRAY_SIZE(codes), header.opcode);
	}
}

static reader *reader_of(int encapsulation)
{
	switch (encapsulation) {
	case WTAP_ENCAP_BLUETOOTH_H4:
		return read_h4;
	case WTAP_ENCAP_BLUETOOTH_H4_WITH_PHDR:
		return read_directed_h4;
	case WTAP_ENCAP_BLUETOOTH_HCI:
		return read_bare_hci;
	case WTAP_ENCAP_PACKETLOGGER:
		return read_packetlogger;
	case WTAP_ENCAP_BLUETOOTH_LINUX_MONITOR:
		return read_monitor;
	default:
		return NULL;
	}
}

bool is_hci_format(int encapsulation)
{
	return reader_of(encapsulation);
}

bool record_read(const struct frame *frame, struct record *record)
{
	*record = (struct record){
		.payload = { frame->bytes, frame->size, MAX(frame->original_size, frame->size) },
		.index = frame->interface,
		.interface = frame->interface,
	};
	if (!reader_of(frame->encapsulation)(frame, record))
		return false;
	if (record->type == LBM_BT_COMMAND_PACKET)
		record->dir = LBM_TX;
	else if (record->type == LBM_BT_EVENT_PACKET)
		record->dir = LBM_RX;
	return true;
}
