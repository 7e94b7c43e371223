/* SPDX-License-Identifier: GPL-2.0 */
/*
 * `lbm replay --script FD`: a replay of one FILTER that the Python package drives
 * over a socket. The two ship together; sdk/python/lbm/_session.py is the other end.
 *
 * Replay answers once when it is ready. Whenever it is paused, as it is then and after
 * SCRIPT_END, it takes requests. It exits when the socket closes.
 */
#ifndef LBM_REPLAY_SCRIPT_H
#define LBM_REPLAY_SCRIPT_H

#include "replay.h"

enum script_kind {
	/* Requests. The maps' have a key, then a value, and each gets SCRIPT_ANSWER. */
	SCRIPT_LOOKUP,
	SCRIPT_UPDATE,
	SCRIPT_DELETE,
	SCRIPT_ITEMS, /* keys and values in turn, without an array's zeros */
	SCRIPT_SEEK, /* judge up to packet @number in silence, and answer */
	SCRIPT_RUN, /* @number has the flags below */

	SCRIPT_ANSWER, /* @number is an errno */

	/* What a packet causes comes before its SCRIPT_PACKET or SCRIPT_HIDDEN. */
	SCRIPT_EVENT,
	SCRIPT_LINE,
	SCRIPT_DROP, /* a filter's name, a NUL, and its reason */
	SCRIPT_CHANGE, /* the new payload, up to its last change */
	SCRIPT_CONTEXT, /* the subsystem's name, a NUL, and a context after SCRIPT_HEAD */
	SCRIPT_PACKET, /* struct script_packet, then the payload */
	SCRIPT_HIDDEN, /* a packet that is not shown */
	SCRIPT_END, /* the totals, in JSON */
};

#define SCRIPT_SHOW_PACKETS 1
#define SCRIPT_STEP 2 /* pause after the next SCRIPT_PACKET or SCRIPT_HIDDEN */

struct script_header {
	u32 size; /* of what follows */
	u16 kind;
	u16 index; /* of a map, or of the slot that holds the rest of a context */
	u64 number; /* of a packet, from 1 */
};

/* Past this, a context seldom changes for one device, and is sent only when it does. */
#define SCRIPT_HEAD 256
#define SCRIPT_SLOTS 64

struct script_packet {
	u64 frame;
	u32 device;
	u32 verdict;
	u8 head[SCRIPT_HEAD];
};

/* Before replay_start() confines the process. */
void script_open(int socket);
/* After it. */
void script_start(const struct replay *replay);
void script_show(const struct frame *frame, struct packet *packet, enum verdict verdict);
/* Frees @totals. */
void script_end(json_t *totals);

#endif
