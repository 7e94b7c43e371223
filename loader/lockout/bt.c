// SPDX-License-Identifier: GPL-2.0
/* What the connection of a Bluetooth keyboard or network link carries in ordinary use. */
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "bt/packet.h"
#include "lockout.h"
#include "tool.h"

/* The kernel exports no header for these. */
#define BTPROTO_HCI 1
#define HCIGETCONNLIST _IOR('H', 212, int)
#define HCI_LM_ENCRYPT 4
#define MAX_CONTROLLERS 16
#define MAX_CONNECTIONS 64

struct connection {
	u16 handle;
	u8 address[6];
	u8 type, out;
	u16 state;
	u32 link_mode;
};

struct connections {
	u16 controller, count;
	struct connection items[MAX_CONNECTIONS];
};

#define CID_ATT 0x04
#define CID_DYNAMIC 0x40
#define PSM_BNEP 0x0f
#define PSM_HID_INTERRUPT 0x13
#define ACL_HEADER 4
#define ACL_START 0x2000
#define FULL_KEY_SIZE 16

static u64 address_of(const struct connection *connection)
{
	u64 address = 0;

	memcpy(&address, connection->address, sizeof(connection->address));
	return le64toh(address);
}

static bool carries(u16 controller, const struct connection *connection, const struct vital *vital)
{
	const u8 *a = connection->address;
	char *folder = text_of("/hci%u:%u/", controller, connection->handle);
	char *address =
		text_of("%02x:%02x:%02x:%02x:%02x:%02x", a[5], a[4], a[3], a[2], a[1], a[0]);
	bool found = strstr(vital->path, folder) ||
		     (vital->address && !strcasecmp(vital->address, address));

	free(folder);
	free(address);
	return found && (connection->type == LBM_BT_ACL_LINK || connection->type == LBM_BT_LE_LINK);
}

static void show(struct rehearsal *rehearsal, struct __lbm_bt ctx, enum lbm_bt_kind kind,
		 const void *bytes, u32 size)
{
	struct lbm_bt_trial *packet = need(calloc(1, sizeof(*packet) + size));

	ctx.data_length = size;
	*packet = (struct lbm_bt_trial){ ctx, kind, size };
	memcpy(packet->bytes, bytes, size);
	rehearse(rehearsal, "bt", packet, sizeof(*packet) + size, false);
	free(packet);
}

/* A key report, as an ACL packet and as the frame in it. The size of the link's key is a guess. */
static void use(struct rehearsal *rehearsal, u16 controller, const struct connection *connection,
		const struct vital *vital)
{
	bool low_energy = connection->type == LBM_BT_LE_LINK;
	bool encrypted = connection->link_mode & HCI_LM_ENCRYPT;
	struct {
		__le16 handle, acl_length, length, cid;
		u8 report[10];
	} acl = { htole16(connection->handle | ACL_START),
		  htole16(sizeof(acl) - ACL_HEADER),
		  htole16(sizeof(acl.report)),
		  htole16(low_energy ? CID_ATT : CID_DYNAMIC),
		  { low_energy ? 0x1b : 0xa1, 1, [4] = 4 } };
	struct __lbm_bt ctx = {
		.index = controller,
		.direction = LBM_RX,
		.time = rehearsal_time(),
		.hci.type = LBM_BT_ACL_PACKET,
		.hci.conn = { .dst = address_of(connection),
			      .type = connection->type,
			      .handle = connection->handle,
			      .exists = true,
			      .state = connection->state,
			      .encrypted = encrypted,
			      .sec_level = 1 + encrypted,
			      .enc_key_size = encrypted ? FULL_KEY_SIZE : 0 },
	};

	rehearsal->peer++;
	show(rehearsal, ctx, LBM_BT_KIND_ACL, &acl, sizeof(acl));
	ctx.l2cap.psm = low_energy ? 0 : vital->kind == VITAL_LINK ? PSM_BNEP : PSM_HID_INTERRUPT;
	show(rehearsal, ctx, low_energy ? LBM_BT_KIND_ATT : LBM_BT_KIND_DATA, &acl.length,
	     sizeof(acl) - ACL_HEADER);
}

/* bluetoothd's keyboards are virtual devices, whose path does not lead to the controller. */
static void use_controller(struct rehearsal *rehearsal, u16 controller, const struct vital *vital)
{
	char *link = text_of("/sys/class/bluetooth/hci%u", controller),
	     *path = realpath(link, NULL);

	if (path)
		rehearse_usb(rehearsal, vital, path);
	free(path);
	free(link);
}

void rehearse_bt(struct rehearsal *rehearsal, const struct vital *vital)
{
	int fd;

	if (!vital->address && !strstr(vital->path, "/bluetooth/"))
		return;
	fd = socket(AF_BLUETOOTH, SOCK_RAW | SOCK_CLOEXEC, BTPROTO_HCI);
	for (u16 controller = 0; fd >= 0 && controller < MAX_CONTROLLERS; controller++) {
		struct connections list = { controller, MAX_CONNECTIONS };

		if (ioctl(fd, HCIGETCONNLIST, &list))
			continue;
		for (const struct connection *each = list.items; each < list.items + list.count;
		     each++) {
			if (!carries(controller, each, vital))
				continue;
			use_controller(rehearsal, controller, vital);
			if (rehearsal->judges_bt)
				use(rehearsal, controller, each, vital);
		}
	}
	if (fd >= 0)
		close(fd);
}
