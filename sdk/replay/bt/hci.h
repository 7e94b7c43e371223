/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LBM_REPLAY_HCI_H
#define LBM_REPLAY_HCI_H

#include "bt/packet.h"
#include "replay.h"

#define DIRECTION_UNKNOWN 0
#define ACL_HEADER 4
#define ADDRESS_SIZE 6
#define NO_KEY 0xff

/* Some bytes, of which the capture may have kept only the first. */
struct payload {
	const u8 *bytes;
	u32 captured;
	u32 length;
};

/* What a frame holds, whichever system recorded it. */
struct record {
	enum {
		RECORD_PACKET,
		RECORD_ADDRESS, /* the payload starts with the controller's */
		RECORD_CLOSED,
		RECORD_REMOVED,
	} meaning;
	u32 interface; /* of the capture */
	u16 index;
	u8 type; /* of a packet, as H4 numbers them */
	unsigned int dir;
	struct payload payload;
};

/* An L2CAP frame that is on its way. */
struct assembly {
	GByteArray *bytes; /* up to the first that the capture lacks; NULL between frames */
	u32 length;
};

struct connection {
	struct lbm_peer peer;
	struct lbm_bt_conn fields;
	bool lacks_start;
	bool lacks_direction; /* of some of its data, so far */
	bool has_key; /* the capture showed the pairing */
	u8 offered_key_size; /* by an LE pairing request */
	u8 paired_key_size;
	struct assembly sent, received;
	GArray *channels;
};

struct controller {
	struct lbm_peer peer; /* for the packets of no connection */
	u64 address;
	GHashTable *connections; /* by handle */
	/* Classic links being set up, which have no handle yet. The oldest gives way. */
	struct connection paging[8];
	unsigned int paged;
};

/* formats.c */
bool is_hci_format(int encapsulation);
/* False for a frame that says nothing of a controller. */
bool record_read(const struct frame *frame, struct record *record);

/* controllers.c */
struct controller *controller_of(const struct record *record);
void controller_reset(struct controller *controller);
void controller_remove(const struct record *record);
void controllers_forget(void);
/* Ends any other that has the handle. */
struct connection *connection_start(struct controller *controller, u16 handle);
struct connection *connection_find(const struct controller *controller, u16 handle);
void connection_end(struct controller *controller, u16 handle);

/* events.c: @connection is the one that the packet names, or NULL. */
void learn_from_hci(struct controller *controller, struct connection *connection,
		    const struct __lbm_bt *ctx, struct payload packet);
void learn_from_smp(struct connection *connection, unsigned int dir, struct payload frame);

/* assembly.c: true if the ACL packet completes a @frame, which lasts until assembly_clear(). */
bool assembly_add(struct assembly *assembly, u16 flags, struct payload data, struct payload *frame);
void assembly_clear(struct assembly *assembly);

/* channels.c */
void learn_from_signal(struct connection *connection, const struct __lbm_bt *ctx,
		       struct payload frame);
u16 channel_psm(const struct connection *connection, unsigned int dir, u16 cid);

/* Says what the capture lacks, at the first frame that shows it. */
#define complain_once(...)                     \
	do {                                   \
		static bool said;              \
		if (!said)                     \
			complain(__VA_ARGS__); \
		said = true;                   \
	} while (0)

static inline struct payload payload_after(struct payload payload, u32 offset)
{
	u32 skipped = min(offset, payload.captured);

	return (struct payload){ payload.bytes + skipped, payload.captured - skipped,
				 payload.length - min(offset, payload.length) };
}

static inline u64 address_at(const u8 *bytes)
{
	return lbm_bt_le16(bytes) | (u64)lbm_bt_le16(bytes + 2) << 16 |
	       (u64)lbm_bt_le16(bytes + 4) << 32;
}

#endif
