// SPDX-License-Identifier: GPL-2.0
/*
 * What commands, events and pairing tell of a connection, kept as the kernel's
 * hci_event.c and smp.c keep it. A packet too short for its layout tells nothing.
 */
#include "hci.h"

#define COMMAND_HEADER 3
#define EVENT_HEADER 2
#define REPLY_HEADER 3
#define HANDLE_MASK 0x0fff

#define STATE_CONNECTED 1
#define GENERAL_BONDING 4
#define NO_INPUT_NO_OUTPUT 3

enum { CENTRAL, PERIPHERAL };
enum { SECURITY_LOW = 1, SECURITY_MEDIUM, SECURITY_HIGH, SECURITY_FIPS };
enum { KEY_AUTHENTICATED_P192 = 5, KEY_CHANGED, KEY_AUTHENTICATED_P256 = 8 };

enum {
	OP_CREATE_CONNECTION = 0x0405,
	OP_IO_CAPABILITY_REPLY = 0x042b,
	OP_RESET = 0x0c03,
	OP_READ_ADDRESS = 0x1009,
	OP_READ_KEY_SIZE = 0x1408,
};

enum {
	EVENT_CONNECTED = 0x03,
	EVENT_CONNECTION_REQUEST = 0x04,
	EVENT_DISCONNECTED = 0x05,
	EVENT_ENCRYPTION = 0x08,
	EVENT_COMMAND_COMPLETE = 0x0e,
	EVENT_ROLE = 0x12,
	EVENT_MODE = 0x14,
	EVENT_LINK_KEY = 0x18,
	EVENT_SYNCHRONOUS_CONNECTED = 0x2c,
	EVENT_KEY_REFRESHED = 0x30,
	EVENT_LE = 0x3e,
	EVENT_ENCRYPTION_V2 = 0x59,
};

enum { LE_CONNECTED = 0x01, LE_ENHANCED_CONNECTED = 0x0a, LE_ENHANCED_CONNECTED_V2 = 0x29 };
enum { SMP_PAIRING_REQUEST = 1, SMP_PAIRING_RESPONSE, SMP_IDENTITY_ADDRESS = 9 };

static struct lbm_bt_conn fresh(enum lbm_bt_link type, u64 address, u8 role)
{
	return (struct lbm_bt_conn){
		.exists = true,
		.type = type,
		.dst = address,
		.role = role,
		.state = STATE_CONNECTED,
		.key_type = NO_KEY,
		.auth_type = GENERAL_BONDING,
		.io_capability = NO_INPUT_NO_OUTPUT,
	};
}

static struct connection *establish(struct controller *controller, const u8 *handle,
				    struct lbm_bt_conn fields)
{
	struct connection *connection;

	fields.handle = lbm_bt_le16(handle) & HANDLE_MASK;
	fields.src = controller->address;
	connection = connection_start(controller, fields.handle);
	connection->fields = fields;
	return connection;
}

static bool is_classic_link_to(const struct connection *connection, u64 address)
{
	return connection->fields.type == LBM_BT_ACL_LINK && connection->fields.dst == address;
}

static struct connection *find_paging(struct controller *controller, u64 address)
{
	for (size_t i = 0; i < ARRAY_SIZE(controller->paging); i++)
		if (is_classic_link_to(&controller->paging[i], address))
			return &controller->paging[i];
	return NULL;
}

/* Roles and keys are told by address, and may be before the link has a handle. */
static struct connection *find_classic(struct controller *controller, u64 address)
{
	GHashTableIter each;
	void *connection;

	g_hash_table_iter_init(&each, controller->connections);
	while (g_hash_table_iter_next(&each, NULL, &connection))
		if (is_classic_link_to(connection, address))
			return connection;
	return find_paging(controller, address);
}

static void start_paging(struct controller *controller, u64 address, u8 role)
{
	struct connection *place = find_paging(controller, address);

	if (!place)
		place = &controller->paging[controller->paged++ % ARRAY_SIZE(controller->paging)];
	*place = (struct connection){ .fields = fresh(LBM_BT_ACL_LINK, address, role) };
}

static void set_encryption(struct connection *connection, bool on)
{
	struct lbm_bt_conn *fields = &connection->fields;

	fields->encrypted = on;
	if (!on)
		return;
	if (fields->key_type == KEY_AUTHENTICATED_P256)
		fields->sec_level = SECURITY_FIPS;
	else if (fields->key_type == KEY_AUTHENTICATED_P192)
		fields->sec_level = SECURITY_HIGH;
	else
		fields->sec_level = SECURITY_MEDIUM;
	if (fields->type == LBM_BT_LE_LINK)
		fields->enc_key_size = connection->paired_key_size;
	if (!connection->has_key && !connection->lacks_start)
		complain_once("frame %llu: the capture lacks the pairing behind an encrypted link; "
			      "filters that read its key's type or strength skip its packets",
			      guarded_frame);
}

/* Status, handle, address, link type; for an ACL link, then whether it is encrypted. */
static void classic_connected(struct controller *controller, const u8 *event)
{
	u64 address = address_at(event + 3);
	u8 type = event[9];
	struct connection *paging = type == LBM_BT_ACL_LINK ? find_paging(controller, address) :
							      NULL;
	struct connection known = { .fields = fresh(type, address, CENTRAL) }, *connection;

	if (paging) {
		known = *paging;
		*paging = (struct connection){};
	}
	if (event[0] || type > LBM_BT_ESCO_LINK)
		return;
	connection = establish(controller, event + 1, known.fields);
	connection->has_key = known.has_key;
	if (type == LBM_BT_ACL_LINK)
		set_encryption(connection, event[10]);
}

/* Status, handle, role, address type, address. Types 2 and 3 are 0 and 1, resolved. */
static void le_connected(struct controller *controller, const u8 *event)
{
	struct lbm_bt_conn fields = fresh(LBM_BT_LE_LINK, address_at(event + 5), event[3]);

	fields.dst_type = event[4] & 1;
	fields.sec_level = SECURITY_LOW;
	if (!event[0])
		establish(controller, event + 1, fields);
}

static void learn_from_le_event(struct controller *controller, u8 subevent, struct payload body)
{
	if ((subevent == LE_CONNECTED && body.captured >= 18) ||
	    (subevent == LE_ENHANCED_CONNECTED && body.captured >= 30) ||
	    (subevent == LE_ENHANCED_CONNECTED_V2 && body.captured >= 33))
		le_connected(controller, body.bytes);
}

static void learn_from_reply(struct controller *controller, struct connection *connection,
			     u16 opcode, struct payload reply)
{
	if (!reply.captured || reply.bytes[0])
		return;
	if (opcode == OP_RESET)
		controller_reset(controller);
	else if (opcode == OP_READ_ADDRESS && reply.captured >= 1 + ADDRESS_SIZE)
		controller->address = address_at(reply.bytes + 1);
	else if (opcode == OP_READ_KEY_SIZE && reply.captured >= 4 && connection)
		connection->fields.enc_key_size = reply.bytes[3];
}

static void set_link_key(struct connection *connection, u8 type)
{
	if (!connection || type == KEY_CHANGED)
		return;
	connection->fields.key_type = type;
	connection->has_key = true;
}

/* Each of these starts with a status and the handle. */
static void learn_of_connection(struct controller *controller, struct connection *connection,
				u8 code, struct payload body)
{
	if (body.captured < 3 || body.bytes[0])
		return;
	if (code == EVENT_KEY_REFRESHED)
		set_encryption(connection, connection->fields.encrypted);
	else if (code == EVENT_DISCONNECTED && body.captured >= 4)
		connection_end(controller, lbm_bt_le16(body.bytes + 1) & HANDLE_MASK);
	else if (code == EVENT_MODE && body.captured >= 6)
		connection->fields.mode = body.bytes[3];
	else if (code == EVENT_ENCRYPTION && body.captured >= 4)
		set_encryption(connection, body.bytes[3]);
	else if (code == EVENT_ENCRYPTION_V2 && body.captured >= 5) {
		set_encryption(connection, body.bytes[3]);
		connection->fields.enc_key_size = body.bytes[4] ?: connection->fields.enc_key_size;
	}
}

static void learn_from_event(struct controller *controller, struct connection *connection,
			     const struct lbm_bt_hci *hci, struct payload body)
{
	const u8 *bytes = body.bytes;
	u8 code = hci->event.evt;

	if (code == EVENT_COMMAND_COMPLETE) {
		learn_from_reply(controller, connection, hci->event.opcode,
				 payload_after(body, REPLY_HEADER));
	} else if (connection) {
		learn_of_connection(controller, connection, code, body);
	} else if (code == EVENT_LE) {
		learn_from_le_event(controller, hci->event.subevent, payload_after(body, 1));
	} else if ((code == EVENT_CONNECTED && body.captured >= 11) ||
		   (code == EVENT_SYNCHRONOUS_CONNECTED && body.captured >= 17)) {
		classic_connected(controller, bytes);
	} else if (code == EVENT_CONNECTION_REQUEST && body.captured >= 10) {
		if (bytes[9] == LBM_BT_ACL_LINK)
			start_paging(controller, address_at(bytes), PERIPHERAL);
	} else if (code == EVENT_LINK_KEY && body.captured >= 23) {
		set_link_key(find_classic(controller, address_at(bytes)), bytes[22]);
	} else if (code == EVENT_ROLE && body.captured >= 8 && !bytes[0]) {
		connection = find_classic(controller, address_at(bytes + 1));
		if (connection)
			connection->fields.role = bytes[7];
	}
}

static void learn_from_command(struct controller *controller, u16 opcode, struct payload body)
{
	struct connection *connection;

	if (opcode == OP_CREATE_CONNECTION && body.captured >= ADDRESS_SIZE)
		start_paging(controller, address_at(body.bytes), CENTRAL);
	if (opcode != OP_IO_CAPABILITY_REPLY || body.captured < 9)
		return;
	connection = find_classic(controller, address_at(body.bytes));
	if (connection) {
		connection->fields.io_capability = body.bytes[6];
		connection->fields.auth_type = body.bytes[8];
	}
}

void learn_from_hci(struct controller *controller, struct connection *connection,
		    const struct __lbm_bt *ctx, struct payload packet)
{
	if (ctx->hci.type == LBM_BT_COMMAND_PACKET)
		learn_from_command(controller, ctx->hci.command.opcode,
				   payload_after(packet, COMMAND_HEADER));
	else if (ctx->hci.type == LBM_BT_EVENT_PACKET)
		learn_from_event(controller, connection, &ctx->hci,
				 payload_after(packet, EVENT_HEADER));
}

/* The key is as long as the smaller offer, and counts once the link is encrypted with it. */
void learn_from_smp(struct connection *connection, unsigned int dir, struct payload frame)
{
	struct payload command = payload_after(frame, LBM_BT_L2CAP_HEADER);
	const u8 *bytes = command.bytes;

	if (connection->fields.type != LBM_BT_LE_LINK || command.captured < 7)
		return;
	if (bytes[0] == SMP_PAIRING_REQUEST) {
		connection->offered_key_size = bytes[4];
	} else if (bytes[0] == SMP_PAIRING_RESPONSE && connection->offered_key_size) {
		connection->paired_key_size = min(connection->offered_key_size, bytes[4]);
		connection->has_key = true;
	} else if (bytes[0] == SMP_IDENTITY_ADDRESS && command.captured >= 8 && dir == LBM_RX &&
		   connection->fields.encrypted) {
		connection->fields.dst_type = bytes[1] & 1;
		connection->fields.dst = address_at(bytes + 2);
	}
}
