// SPDX-License-Identifier: GPL-2.0
/* What becomes of the changes that filters ask for, once all have judged the packet. */
#include "core.h"

/* A filter that can change packets runs under its peer's lock, so nothing interrupts it. */
static DEFINE_PER_CPU(struct lbm_changes, pending);
/* Those of filters that do not enforce. */
static DEFINE_PER_CPU(struct lbm_changes, ignored);

struct lbm_changes *lbm_run_changes(struct lbm_run *run)
{
	struct lbm_filter *filter = lbm_run_filter(run);
	struct lbm_changes *changes =
		this_cpu_ptr(lbm_filter_enforces(filter) ? &pending : &ignored);

	if (!(filter->label.wants & LBM_CHANGES))
		return NULL;
	if (changes->latest != run->running)
		atomic64_inc(&filter->changed);
	return changes;
}

/*
 * Follows the last filter of a list in which one can change packets. It has the
 * shape of a program, so that the other lists pay nothing for it.
 */
unsigned int lbm_changes_settle(const void *argument, const struct bpf_insn *subsys)
{
	struct lbm_flow *flow = container_of(argument, struct lbm_flow, run);
	struct lbm_changes *changes = this_cpu_ptr(&pending);
	struct lbm_run *run = &flow->run;
	u8 head[LBM_MAX_CHANGED];
	u32 size;

	if (changes->conflicting) {
		run->running = changes->conflicting;
		run->turn.fault = LBM_FAULT_CONFLICT;
		lbm_turn_end(flow, LBM_DROP);
	}
	if (flow->outcome == LBM_PASSED) {
		size = lbm_changes_apply(changes, run, head);
		flow->outcome = ((const struct lbm_subsys *)subsys)->change(flow, head, size);
	}
	if (changes->latest)
		*changes = (struct lbm_changes){};
	this_cpu_write(ignored.latest, NULL);
	return LBM_ALLOW;
}
