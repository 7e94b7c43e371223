// SPDX-License-Identifier: GPL-2.0
/* The helpers of every subsystem. The modules and replay both compile this. */
#include "lbm_run.h"

#define BYTES_PER_STEP 1024

struct iterator {
	u32 value;
	u32 end;
};

static_assert(sizeof(struct iterator) == sizeof(struct bpf_iter_lbm));

/*
 * Every helper starts here, so a turn with no steps has nothing to settle.
 * Returns NULL if no filter is running, or if it has failed or now does.
 */
struct lbm_run *lbm_run_spend(u32 steps)
{
	struct lbm_run *run = lbm_run_live();

	if (unlikely(!run || run->turn.fault))
		return NULL;
	run->turn.steps += steps;
	if (unlikely(run->turn.steps > lbm_run_budget(run))) {
		lbm_run_fail(run, LBM_FAULT_BUDGET);
		return NULL;
	}
	return run;
}

/*
 * For helpers that reach the packet or the peer, which a pure filter's run may
 * lack. @valid is their check of their arguments: the verifier lets NULL pass.
 */
struct lbm_run *lbm_run_use(u32 steps, bool valid)
{
	struct lbm_run *run = lbm_run_spend(steps);

	if (unlikely(run && (!valid || lbm_run_is_pure(run)))) {
		lbm_run_fail(run, LBM_FAULT_MISUSE);
		return NULL;
	}
	return run;
}
EXPORT_SYMBOL_GPL(lbm_run_use);

/* Fills @to with the payload from @offset on, then zeros. Returns the bytes that exist. */
u32 lbm_run_read(struct lbm_run *run, u32 offset, void *to, u32 size)
{
	u32 present = 0;

	if (run && offset < run->length) {
		present = min(size, run->length - offset);
		if (offset + present > run->readable || !run->copy(run, offset, to, present)) {
			lbm_run_fail(run, LBM_FAULT_UNREADABLE);
			present = 0;
		}
	}
	if (present < size)
		memset((u8 *)to + present, 0, size - present);
	return present;
}
EXPORT_SYMBOL_GPL(lbm_run_read);

const char *lbm_turn_reason(const struct lbm_turn *turn)
{
	static const char *const faults[] = {
		[LBM_FAULT_BUDGET] = "the filter spent its loop budget",
		[LBM_FAULT_MEMORY] = "no memory for the filter's state",
		[LBM_FAULT_UNREADABLE] = "the payload cannot be read",
		[LBM_FAULT_MISUSE] = "the filter misused a helper",
	};

	return turn->fault ? faults[turn->fault] : turn->reason;
}

__bpf_kfunc_start_defs();

__bpf_kfunc u32 lbm_copy_payload(u32 offset, void *to, u32 to__sz)
{
	struct lbm_run *run = lbm_run_use(1 + to__sz / BYTES_PER_STEP, to);

	return to ? lbm_run_read(run, offset, to, to__sz) : 0;
}
EXPORT_SYMBOL_GPL(lbm_copy_payload);

/* Whether the bytes lie in the payload, from offset @from and before offset @to. */
__bpf_kfunc u32 lbm_find_payload(u32 from, u32 to, void *bytes, u32 bytes__sz)
{
	bool valid = bytes && bytes__sz && bytes__sz <= LBM_MAX_NEEDLE;
	struct lbm_run *run = lbm_run_use(1, valid);
	u8 window[3 * LBM_MAX_NEEDLE];

	if (!run)
		return false;
	to = min(to, run->length);
	while (from < to && to - from >= bytes__sz && lbm_run_spend(1)) {
		u32 size = min_t(u32, to - from, sizeof(window)), places = size - bytes__sz + 1;

		if (!lbm_run_read(run, from, window, size))
			break;
		for (u32 at = 0; at < places; at++)
			if (window[at] == *(u8 *)bytes && !memcmp(window + at, bytes, bytes__sz))
				return true;
		from += places;
	}
	return false;
}

/* The verifier has checked that the text is a constant of the program. A module promises. */
__bpf_kfunc void lbm_set_reason(const char *reason__str)
{
	struct lbm_run *run = lbm_run_spend(1);

	if (run)
		run->turn.reason = reason__str;
}
EXPORT_SYMBOL_GPL(lbm_set_reason);

/* The reason that starts at @offset in a constant, as the verifier allows no variable one. */
__bpf_kfunc void lbm_pick_reason(const char *reasons__str, u32 offset)
{
	struct lbm_run *run = lbm_run_spend(1 + offset / BYTES_PER_STEP);

	if (run && reasons__str && strnlen(reasons__str, offset) == offset)
		run->turn.reason = reasons__str + offset;
}

__bpf_kfunc u8 *lbm_get_state(const u32 rdwr_buf_size)
{
	struct lbm_run *run = lbm_run_use(1, rdwr_buf_size && rdwr_buf_size <= LBM_MAX_STATE);

	return run ? lbm_run_state(run, rdwr_buf_size) : NULL;
}
EXPORT_SYMBOL_GPL(lbm_get_state);

__bpf_kfunc int bpf_iter_lbm_new(struct bpf_iter_lbm *it, u32 start, u32 end)
{
	struct iterator *iterator = (void *)it;

	iterator->value = start - 1;
	iterator->end = end;
	return 0;
}

__bpf_kfunc u32 *bpf_iter_lbm_next(struct bpf_iter_lbm *it)
{
	struct iterator *iterator = (void *)it;

	if (iterator->value + 1 >= iterator->end || !lbm_run_spend(1)) {
		/* The verifier assumes that an iterator stays finished. */
		iterator->end = 0;
		return NULL;
	}
	iterator->value++;
	return &iterator->value;
}

__bpf_kfunc void bpf_iter_lbm_destroy(struct bpf_iter_lbm *it)
{
}

__bpf_kfunc_end_defs();
