// SPDX-License-Identifier: GPL-2.0
/* Questions about a device rather than a packet: may this part be bound, and who says so? */
#include <linux/uaccess.h>

#include "core.h"

struct lbm_census {
	struct lbm_part_report __user *parts;
	u32 room, count;
};

static struct lbm_ruling *place_for(struct lbm_rulings *rulings, enum lbm_ruling_type type,
				    const struct lbm_filter *filter)
{
	struct lbm_ruling *allowance = NULL;

	for (struct lbm_ruling *each = rulings->items; each < rulings->items + rulings->count;
	     each++) {
		if (each->type == LBM_RULING_ALLOWS)
			allowance = each;
		else if (!strcmp(each->filter, filter->label.name))
			return NULL;
	}
	if (rulings->count < LBM_MAX_RULINGS)
		return &rulings->items[rulings->count++];
	return type == LBM_RULING_ALLOWS ? NULL : allowance;
}

static void add_ruling(struct lbm_rulings *rulings, enum lbm_ruling_type type,
		       const struct lbm_filter *filter, const char *reason)
{
	struct lbm_ruling *ruling = place_for(rulings, type, filter);

	if (!ruling)
		return;
	*ruling = (struct lbm_ruling){ type };
	strscpy(ruling->filter, filter->label.name);
	lbm_copy_reason(ruling->reason, reason);
}

/* A drop is a ruling of type @objection. Only a refusal takes effect, so only that is counted. */
static void ask(struct lbm_flow *flow, const struct lbm_entry *entry,
		enum lbm_ruling_type objection, struct lbm_rulings *rulings)
{
	bool binding = objection == LBM_RULING_REFUSES;
	struct lbm_run *run = &flow->run;

	guard(spinlock_irqsave)(&run->peer->lock);
	__this_cpu_write(lbm_live_run, run);
	for (; entry->filter; entry++) {
		const char *reason;
		bool objects;
		u32 verdict;

		run->running = entry;
		if (!binding && !lbm_run_is_pure(run))
			continue;
		verdict = entry->function(run, entry->insns);
		reason = lbm_turn_reason(&run->turn);
		objects = verdict != LBM_ALLOW || run->turn.fault;
		if (objects && lbm_filter_enforces(entry->filter))
			add_ruling(rulings, objection, entry->filter, reason);
		else if (!objects && binding && reason)
			add_ruling(rulings, LBM_RULING_ALLOWS, entry->filter, reason);
		if (binding)
			lbm_turn_end(flow, verdict);
		run->turn = (struct lbm_turn){};
	}
	__this_cpu_write(lbm_live_run, NULL);
}

/**
 * lbm_may_bind() - judge a binding, in process context
 * @subsys: whose it is
 * @flow: the caller's own, with its context filled. Its outcome is LBM_PASSED,
 *	or LBM_UNINSPECTED if the context cannot hold all that filters should know.
 * @was_refused: so that to refuse it once more is no event
 * @rulings: gets what the filters said
 */
bool lbm_may_bind(struct lbm_subsys *subsys, struct lbm_flow *flow, bool was_refused,
		  struct lbm_rulings *rulings)
{
	const struct lbm_list *list;
	enum lbm_outcome outcome;

	guard(rcu)();
	list = lbm_policy_list(rcu_dereference(lbm_policy), subsys, 0, LBM_BIND);
	if (!list)
		return true;
	if (flow->outcome == LBM_UNINSPECTED)
		flow->outcome = lbm_uninspected(list);
	this_cpu_inc(*list->packets);
	ask(flow, list->entries, LBM_RULING_REFUSES, rulings);
	outcome = lbm_flow_conclude(flow, was_refused && flow->outcome ? NULL : subsys, 0, LBM_BIND,
				    flow->run.packet);
	return lbm_verdict(subsys, outcome) == LBM_ALLOW;
}
EXPORT_SYMBOL_GPL(lbm_may_bind);

/*
 * Adds to @rulings the filters that drop all of @flow's packets, and leaves no
 * trace. With @whole_packet its context is one packet's, and pure filters judge that.
 */
void lbm_foresee(struct lbm_subsys *subsys, struct lbm_flow *flow, unsigned int kind,
		 unsigned int dir, bool whole_packet, struct lbm_rulings *rulings)
{
	const struct lbm_list *list;

	guard(rcu)();
	list = lbm_policy_list(rcu_dereference(lbm_policy), subsys, kind, dir);
	if (list)
		ask(flow, list->entries, LBM_RULING_DROPS, rulings);
	if (list && whole_packet)
		ask(flow, list->per_packet, LBM_RULING_DROPS, rulings);
}
EXPORT_SYMBOL_GPL(lbm_foresee);

static bool hold_if_it_binds(const struct lbm_subsys *subsys)
{
	return subsys && subsys->rebind && try_module_get(subsys->ops.owner);
}

static void hold_all(struct lbm_subsys *held[LBM_MAX_SUBSYSTEMS])
{
	struct lbm_subsys *subsys;

	lbm_for_each_subsys(subsys)
		if (hold_if_it_binds(subsys))
			held[subsys->index] = subsys;
}

/*
 * Calls @change under lbm_lock, and brings attached devices into line. That is done
 * outside lbm_lock, so that a hung driver blocks no other change. The modules are
 * held from before, as one that loses its last filter still has refusals to undo.
 */
int lbm_change_and_rebind(int (*change)(const void *data), const void *data)
{
	struct lbm_subsys *held[LBM_MAX_SUBSYSTEMS] = {};
	int err;

	scoped_guard(mutex, &lbm_lock) {
		hold_all(held);
		err = change(data);
	}
	for (unsigned int i = 0; i < LBM_MAX_SUBSYSTEMS; i++) {
		if (!held[i])
			continue;
		if (!err)
			held[i]->rebind();
		module_put(held[i]->ops.owner);
	}
	return err;
}

int lbm_census_add(struct lbm_census *census, const struct lbm_part_report *part)
{
	u32 index = census->count++;

	if (index < census->room && copy_to_user(&census->parts[index], part, sizeof(*part)))
		return -EFAULT;
	return 0;
}
EXPORT_SYMBOL_GPL(lbm_census_add);

int lbm_take_census(struct lbm_parts_query *query)
{
	struct lbm_census census = { u64_to_user_ptr(query->parts), query->count };
	struct lbm_subsys *subsys;
	int err;

	if (query->reserved)
		return -EINVAL;
	scoped_guard(mutex, &lbm_lock) {
		subsys = lbm_subsys_named(query->subsystem);
		if (!hold_if_it_binds(subsys))
			return -ENODEV;
	}
	err = subsys->take_census(&census);
	module_put(subsys->ops.owner);
	query->count = census.count;
	return err;
}
