/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The path of a packet through the filters. It is inline, and takes the
 * subsystem's steps as constants, so that each subsystem gets its own copy
 * with no indirect call but those of the programs.
 */
#ifndef LBM_DISPATCH_H
#define LBM_DISPATCH_H

#include <linux/filter.h>

#include "lbm_core.h"

struct lbm_entry {
	const struct bpf_prog *prog;
	struct lbm_filter *filter;
};

/*
 * The filters that want one kind of packet in one direction, ended by an empty
 * entry. Those that give a whole flow one verdict come first.
 */
struct lbm_list {
	u64 generation;
	u64 __percpu *packets;
	u32 needs;
	const struct lbm_entry *per_packet; /* the first that must see each packet */
	struct lbm_entry entries[];
};

struct lbm_policy {
	const struct lbm_list *lists[LBM_MAX_SUBSYSTEMS * LBM_LISTS_PER_SUBSYS];
	u64 generation;
	unsigned int count;
	struct lbm_filter *filters[];
};

/*
 * Packets of one kind and direction whose contexts differ only in per-packet
 * fields, such as an endpoint's. Written under the peer's lock.
 */
struct lbm_flow {
	u64 passes; /* the generation that passes it with no program run */
	u64 settled; /* the generation whose per-flow filters have allowed it */
	struct lbm_run run;
};

/**
 * struct lbm_path - a subsystem's steps for a packet
 * @subsys: its owner
 * @kind: the packet's kind
 * @find: the packet's flow, or NULL if it has none yet
 * @create: makes that flow; NULL if there is no memory
 * @prepare: clears the context and fills its per-flow fields. True if they will
 *	hold until lbm_flow_forget().
 * @fill: fills the per-packet fields in @needs. False if that is impossible.
 */
struct lbm_path {
	struct lbm_subsys *subsys;
	unsigned int (*kind)(const void *pkt);
	struct lbm_flow *(*find)(const void *pkt, unsigned int dir);
	struct lbm_flow *(*create)(const void *pkt, unsigned int dir);
	bool (*prepare)(struct lbm_flow *flow, unsigned int dir);
	bool (*fill)(struct lbm_flow *flow, unsigned int dir, u32 needs);
};

extern struct lbm_policy __rcu *lbm_policy;
DECLARE_PER_CPU(struct lbm_run *, lbm_live_run);

int lbm_run_settle(struct lbm_run *run, u32 verdict);

/* Call with the peer's lock held, when a per-flow field may have changed. */
static inline void lbm_flow_forget(struct lbm_flow *flow)
{
	WRITE_ONCE(flow->passes, 0);
	flow->settled = 0;
}

static __always_inline size_t lbm_list_index(const struct lbm_subsys *subsys, unsigned int kind,
					     unsigned int dir)
{
	return subsys->first_list + kind * 2 + (dir == LBM_TX);
}

static __always_inline const struct lbm_list *lbm_policy_list(const struct lbm_policy *policy,
							      const struct lbm_subsys *subsys,
							      unsigned int kind, unsigned int dir)
{
	return policy->lists[lbm_list_index(subsys, kind, dir)];
}

/* Runs each filter from @entry up to @end, whatever the others say. */
static __always_inline int lbm_run_filters(struct lbm_run *run, const struct lbm_entry *entry,
					   const struct lbm_entry *end)
{
	int outcome = LBM_PASSED;

	__this_cpu_write(lbm_live_run, run);
	for (; end ? entry != end : !!entry->prog; entry++) {
		u32 verdict;

		run->filter = entry->filter;
		verdict = bpf_prog_run(entry->prog, run);
		if (unlikely(verdict | run->turn.steps))
			outcome |= lbm_run_settle(run, verdict);
	}
	__this_cpu_write(lbm_live_run, NULL);
	return outcome;
}

/* The first packet of a flow under a policy, or one after a per-flow filter's drop. */
static __always_inline int lbm_settle_flow(const struct lbm_path *path, const struct lbm_list *list,
					   struct lbm_flow *flow, unsigned int dir)
{
	bool lasting = path->prepare(flow, dir);
	int outcome;

	flow->run.length = 0;
	outcome = lbm_run_filters(&flow->run, list->entries, list->per_packet);
	if (lasting && outcome == LBM_PASSED) {
		flow->settled = list->generation;
		if (!list->per_packet->prog)
			WRITE_ONCE(flow->passes, list->generation);
	}
	return outcome;
}

/* Judges @pkt of @flow. Returns an enum lbm_outcome. */
static __always_inline int lbm_inspect(const struct lbm_path *path, const struct lbm_list *list,
				       struct lbm_flow *flow, unsigned int dir, void *pkt)
{
	struct lbm_run *run = &flow->run;
	int outcome = LBM_PASSED;
	unsigned long flags;

	spin_lock_irqsave(&run->peer->lock, flags);
	run->packet = pkt;
	if (unlikely(flow->settled != list->generation))
		outcome = lbm_settle_flow(path, list, flow, dir);
	if (likely(path->fill(flow, dir, list->needs)))
		outcome |= lbm_run_filters(run, list->per_packet, NULL);
	else
		outcome = LBM_UNINSPECTED;
	spin_unlock_irqrestore(&run->peer->lock, flags);
	return outcome;
}

/*
 * Disabling preemption is an RCU read section too, and costs no call. Only
 * lockdep, as the map helpers consult it, needs to be told.
 */
static __always_inline void lbm_read_lock(void)
{
	preempt_disable_notrace();
	if (IS_ENABLED(CONFIG_DEBUG_LOCK_ALLOC))
		rcu_read_lock();
}

static __always_inline void lbm_read_unlock(void)
{
	if (IS_ENABLED(CONFIG_DEBUG_LOCK_ALLOC))
		rcu_read_unlock();
	preempt_enable_notrace();
}

static inline int lbm_count_drop(struct lbm_subsys *subsys, int outcome)
{
	atomic64_inc(&subsys->dropped);
	if (outcome == LBM_UNINSPECTED)
		atomic64_inc(&subsys->uninspected);
	return LBM_DROP;
}

/* The verdict on @pkt, from any context. */
static __always_inline int lbm_filter_pkt(const struct lbm_path *path, unsigned int dir, void *pkt)
{
	const struct lbm_list *list;
	int verdict = LBM_ALLOW;
	struct lbm_flow *flow;

	lbm_read_lock();
	list = lbm_policy_list(rcu_dereference(lbm_policy), path->subsys, path->kind(pkt), dir);
	if (!list)
		goto out;
	this_cpu_inc(*list->packets);
	flow = path->find(pkt, dir);
	if (unlikely(!flow))
		flow = path->create(pkt, dir);
	else if (READ_ONCE(flow->passes) == list->generation)
		goto out;
	verdict = likely(flow) ? lbm_inspect(path, list, flow, dir, pkt) : LBM_UNINSPECTED;
	if (unlikely(verdict))
		verdict = lbm_count_drop(path->subsys, verdict);
out:
	lbm_read_unlock();
	return verdict;
}

#endif
