// SPDX-License-Identifier: GPL-2.0
/* From ACL packets to L2CAP frames, by the rules of the kernel's l2cap_recv_acldata(). */
#include "hci.h"

#define LENGTH_SIZE 2
#define MAX_HELD_MIB 16

enum { START_NO_FLUSH, CONTINUATION, START, COMPLETE };

static size_t held;

void assembly_clear(struct assembly *assembly)
{
	if (assembly->bytes) {
		held -= assembly->bytes->len;
		g_byte_array_unref(assembly->bytes);
	}
	*assembly = (struct assembly){};
}

/* No frame is longer than its 16-bit length and its header. */
static void append(struct assembly *assembly, struct payload data)
{
	const u32 too_long = UINT16_MAX + LBM_BT_L2CAP_HEADER + 1;

	if (assembly->bytes->len == assembly->length) {
		g_byte_array_append(assembly->bytes, data.bytes, min(data.captured, too_long));
		held += min(data.captured, too_long);
	}
	assembly->length += min(data.length, too_long);
	if (held > MAX_HELD_MIB << 20)
		die("the capture has more than %d MiB of unfinished L2CAP frames at once, which is "
		    "the limit",
		    MAX_HELD_MIB);
}

bool assembly_add(struct assembly *assembly, u16 flags, struct payload data, struct payload *frame)
{
	u32 whole;

	if (flags > COMPLETE)
		return false;
	if (flags != CONTINUATION) {
		assembly_clear(assembly);
		assembly->bytes = g_byte_array_new();
	} else if (!assembly->bytes) {
		complain_once("frame %llu: the capture lacks the first fragment of an L2CAP frame; "
			      "such frames are not judged",
			      guarded_frame);
		return false;
	}
	append(assembly, data);
	if (assembly->bytes->len < LENGTH_SIZE) {
		if (assembly->length >= LENGTH_SIZE)
			assembly_clear(assembly);
		return false;
	}

	whole = LBM_BT_L2CAP_HEADER + lbm_bt_le16(assembly->bytes->data);
	if (assembly->length < whole)
		return false;
	/* The kernel trims a first fragment that is too long, and gives up at a later one. */
	if (assembly->length > whole && flags == CONTINUATION) {
		assembly_clear(assembly);
		return false;
	}
	*frame = (struct payload){ assembly->bytes->data, min(assembly->bytes->len, whole), whole };
	return true;
}
