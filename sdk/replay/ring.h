/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LBM_REPLAY_RING_H
#define LBM_REPLAY_RING_H

#include "replay.h"

struct ring {
	u32 size;
	u32 used;
	GQueue records; /* oldest first */
};

/* NULL if there is no room. */
void *ring_reserve(struct ring *ring, u64 size);
long ring_drain(struct ring *ring, ring_reader *read, void *context);
void ring_clear(struct ring *ring);

#endif
