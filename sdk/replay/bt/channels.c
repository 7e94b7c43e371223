// SPDX-License-Identifier: GPL-2.0
/* Which protocol each dynamic L2CAP channel carries, from the signalling that opened it. */
#include "hci.h"

#define MAX_CHANNELS 512 /* of one connection, open or asked for */
#define MAX_LISTED 5 /* in one enhanced request */
#define FIRST_DYNAMIC_CID 0x40
#define RESULT_PENDING 1

enum {
	COMMAND_REJECT = 0x01,
	CONNECTION_REQUEST = 0x02,
	CONNECTION_RESPONSE = 0x03,
	DISCONNECTION_RESPONSE = 0x07,
	LE_CONNECTION_REQUEST = 0x14,
	LE_CONNECTION_RESPONSE = 0x15,
	ENHANCED_CONNECTION_REQUEST = 0x17,
	ENHANCED_CONNECTION_RESPONSE = 0x18,
};

struct channel {
	u16 psm;
	u16 cid[LBM_ALL]; /* that its frames name, by their direction */
	u8 asked; /* the direction of the request, until it is answered; then 0 */
	u8 id; /* of the request */
};

/* A signalling command that lies wholly in the captured bytes. */
struct command {
	unsigned int dir;
	u8 id;
	const u8 *data;
	u32 words;
};

static u16 word(const struct command *command, size_t index)
{
	return index < command->words ? lbm_bt_le16(command->data + 2 * index) : 0;
}

static unsigned int opposite(unsigned int dir)
{
	return dir ^ LBM_ALL;
}

static struct channel *channel_at(GArray *channels, u32 index)
{
	return &g_array_index(channels, struct channel, index);
}

static int find_open(GArray *channels, unsigned int dir, u16 cid)
{
	for (u32 i = 0; channels && i < channels->len; i++)
		if (!channel_at(channels, i)->asked && channel_at(channels, i)->cid[dir] == cid)
			return (int)i;
	return -1;
}

static void close_channel(GArray *channels, unsigned int dir, u16 cid)
{
	int index = find_open(channels, dir, cid);

	if (index >= 0)
		g_array_remove_index(channels, index);
}

/* Takes out the first channel that a request asked for. */
static bool take_asked(GArray *channels, unsigned int dir, u8 id, struct channel *taken)
{
	for (u32 i = 0; i < channels->len; i++) {
		*taken = *channel_at(channels, i);
		if (taken->asked == dir && taken->id == id) {
			g_array_remove_index(channels, i);
			return true;
		}
	}
	return false;
}

static void forget_request(GArray *channels, unsigned int dir, u8 id)
{
	struct channel unused;

	while (take_asked(channels, dir, id, &unused))
		;
}

/* The PSM comes first. The sender's own ends are the @count words from @first. */
static void request(GArray *channels, const struct command *command, u32 first, u32 count)
{
	forget_request(channels, command->dir, command->id);
	for (u32 i = first; i < min(first + count, command->words); i++) {
		struct channel channel = { word(command, 0), {}, command->dir, command->id };

		channel.cid[opposite(command->dir)] = word(command, i);
		g_array_append_val(channels, channel);
	}
	if (channels->len > MAX_CHANNELS)
		die("the capture has more than %d L2CAP channels on one connection, which is the "
		    "limit",
		    MAX_CHANNELS);
}

/* The responder's ends are the words from @first, with 0 for each that it refuses. */
static void respond(GArray *channels, const struct command *command, u32 first, bool accepted)
{
	unsigned int asker = opposite(command->dir);
	struct channel channel;

	for (u32 i = first; take_asked(channels, asker, command->id, &channel); i++) {
		channel.cid[asker] = word(command, i);
		channel.asked = 0;
		if (!accepted || channel.cid[asker] < FIRST_DYNAMIC_CID)
			continue;
		close_channel(channels, LBM_RX, channel.cid[LBM_RX]);
		close_channel(channels, LBM_TX, channel.cid[LBM_TX]);
		g_array_append_val(channels, channel);
	}
}

static void learn(GArray *channels, u8 code, const struct command *command)
{
	switch (code) {
	case CONNECTION_REQUEST:
	case LE_CONNECTION_REQUEST:
		request(channels, command, 1, 1);
		break;
	case ENHANCED_CONNECTION_REQUEST:
		request(channels, command, 4, MAX_LISTED);
		break;
	case CONNECTION_RESPONSE:
		if (command->words >= 4 && word(command, 2) != RESULT_PENDING)
			respond(channels, command, 0, !word(command, 2));
		break;
	case LE_CONNECTION_RESPONSE:
		if (command->words >= 5)
			respond(channels, command, 0, !word(command, 4));
		break;
	case ENHANCED_CONNECTION_RESPONSE:
		respond(channels, command, 4, true);
		break;
	case COMMAND_REJECT:
		forget_request(channels, opposite(command->dir), command->id);
		break;
	case DISCONNECTION_RESPONSE:
		close_channel(channels, command->dir, word(command, 1));
		break;
	default:
		break;
	}
}

void learn_from_signal(struct connection *connection, const struct __lbm_bt *ctx,
		       struct payload frame)
{
	const __typeof__(ctx->l2cap.sig.cmd) *header = &ctx->l2cap.sig.cmd;
	struct payload data = payload_after(frame, header->offset + LBM_BT_COMMAND_HEADER);
	const struct command command = { ctx->direction, header->id, data.bytes, header->len / 2 };

	if (header->len > data.captured)
		return;
	if (!connection->channels)
		connection->channels = g_array_new(FALSE, FALSE, sizeof(struct channel));
	learn(connection->channels, header->code, &command);
}

u16 channel_psm(const struct connection *connection, unsigned int dir, u16 cid)
{
	int index = cid < FIRST_DYNAMIC_CID ? -1 : find_open(connection->channels, dir, cid);

	return index < 0 ? 0 : channel_at(connection->channels, index)->psm;
}
