// SPDX-License-Identifier: GPL-2.0
/* Per-device state, as kernel/core/state.c keeps it for the modules. */
#include "replay.h"

struct state {
	u32 size;
	_Alignas(8) u8 bytes[];
};

void peer_start(struct lbm_peer *peer)
{
	static u64 last_number;

	peer->number = ++last_number;
	peer->states = g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

void peer_end(struct lbm_peer *peer)
{
	g_hash_table_destroy(peer->states);
}

void *lbm_run_state(struct lbm_run *run, u32 size)
{
	struct state *state = g_hash_table_lookup(run->peer->states, run->running);

	if (!state) {
		state = g_malloc0(sizeof(*state) + size);
		state->size = size;
		g_hash_table_insert(run->peer->states, (void *)run->running, state);
	}
	if (state->size == size)
		return state->bytes;
	lbm_run_fail(run, LBM_FAULT_MISUSE);
	return NULL;
}
