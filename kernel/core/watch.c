// SPDX-License-Identifier: GPL-2.0
/*
 * Looking at packets that nothing objects to. Whatever does so is an entry in the
 * lists for as long as it is on, so that a packet's path has no test for it.
 */
#include <linux/delay.h>
#include <linux/sched/clock.h>

#include "core.h"

static unsigned int recorders; /* monitors of every packet */

/* Ends a list, in the shape of a program. Its step makes the packet's path look at the flow. */
unsigned int lbm_watch_packet(const void *run, const struct bpf_insn *unused)
{
	struct lbm_flow *flow = container_of(run, struct lbm_flow, run);

	flow->watched = true;
	flow->run.turn.steps = 1;
	return LBM_ALLOW;
}

static unsigned int run_timed(const void *run, const struct bpf_insn *dir)
{
	struct lbm_filter *filter = lbm_run_filter(run);
	struct lbm_entry entry = lbm_filter_entry(filter, (unsigned long)dir);
	u64 start = local_clock();
	unsigned int verdict = entry.function(run, entry.insns);

	atomic64_add(local_clock() - start, &filter->nanoseconds);
	atomic64_inc(&filter->timed_runs);
	return verdict;
}

struct lbm_entry lbm_timed_entry(struct lbm_filter *filter, unsigned int dir)
{
	return (struct lbm_entry){ run_timed, (const void *)(unsigned long)dir, filter };
}

void lbm_watch_count(const struct lbm_sighting *sighting)
{
	struct lbm_subsys *subsys = sighting->subsys;

	if (READ_ONCE(subsys->watch.switches[LBM_STATISTICS]) && sighting->dir != LBM_BIND) {
		struct lbm_summary summary = {};
		struct lbm_tally *tally;

		subsys->describe(sighting, &summary);
		tally = &subsys->watch.tallies[sighting->kind][sighting->dir == LBM_TX];
		atomic64_inc(&tally->packets);
		atomic64_add(summary.length, &tally->bytes);
		atomic64_add(sighting->fate == LBM_FATE_DROPPED, &tally->dropped);
	}
}

static bool should_see_all(const struct lbm_watch *watch)
{
	return recorders || watch->switches[LBM_STATISTICS] || watch->switches[LBM_DEBUGGING];
}

/* Brings the lists and hooks into line with the recorders and switches, or changes nothing. */
static int update(void)
{
	unsigned long flipped = 0;
	struct lbm_subsys *subsys;
	int err;

	lbm_for_each_subsys(subsys) {
		struct lbm_watch *watch = &subsys->watch;

		if (watch->sees_all != should_see_all(watch) &&
		    (watch->sees_all || try_module_get(subsys->ops.owner))) {
			watch->sees_all = !watch->sees_all;
			__set_bit(subsys->index, &flipped);
		}
	}
	err = lbm_policy_relist();
	lbm_for_each_subsys(subsys) {
		if (!test_bit(subsys->index, &flipped))
			continue;
		if (err)
			subsys->watch.sees_all = !subsys->watch.sees_all;
		if (!subsys->watch.sees_all)
			module_put(subsys->ops.owner);
	}
	return err;
}

int lbm_watch_set(struct lbm_subsys *subsys, enum lbm_switch which, bool on)
{
	int err;

	lockdep_assert_held(&lbm_lock);
	if (subsys->watch.switches[which] == on)
		return 0;
	WRITE_ONCE(subsys->watch.switches[which], on);
	err = update();
	if (err)
		WRITE_ONCE(subsys->watch.switches[which], !on);
	return err;
}

int lbm_watch_all_begin(void)
{
	int err;

	lockdep_assert_held(&lbm_lock);
	recorders++;
	err = update();
	if (err)
		recorders--;
	return err;
}

/* No hook is to be placed, so only memory can be lacking. */
void lbm_watch_all_end(void)
{
	lockdep_assert_held(&lbm_lock);
	if (--recorders)
		return;
	while (update())
		msleep(LBM_RETRY_MS);
}

void lbm_watch_newcomer(struct lbm_subsys *subsys)
{
	if (recorders && update())
		pr_warn("running monitors will not see what %s allows\n", subsys->name);
}
