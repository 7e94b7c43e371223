// SPDX-License-Identifier: GPL-2.0
/* A policy and its counters, as user space sees them. */
#include <linux/uaccess.h>

#include "core.h"

/* The packets of this generation that are among @wants. */
static u64 packets_wanted(const struct lbm_policy *policy, const struct lbm_subsys *subsys,
			  u32 wants)
{
	const struct lbm_list *bindings = lbm_policy_list(policy, subsys, 0, LBM_BIND);
	u64 packets = bindings && (wants & LBM_BIND) ? lbm_list_packets(bindings) : 0;

	for (unsigned int kind = 0; kind < LBM_MAX_KINDS; kind++) {
		for (unsigned int dir = LBM_RX; dir <= LBM_TX; dir++) {
			const struct lbm_list *list = lbm_policy_list(policy, subsys, kind, dir);

			if (list && lbm_wants(wants, kind, dir))
				packets += lbm_list_packets(list);
		}
	}
	return packets;
}

static void report_subsys(const struct lbm_policy *policy, const struct lbm_subsys *subsys,
			  struct lbm_subsystem_report *report)
{
	report->packets =
		subsys->retired_packets + packets_wanted(policy, subsys, LBM_ALL | LBM_BIND);
	report->dropped = atomic64_read(&subsys->dropped);
	report->uninspected = atomic64_read(&subsys->uninspected);
	report->lost = atomic64_read(&subsys->watch.lost);
	report->unlogged = atomic64_read(&subsys->watch.unlogged);
	report->armed = subsys->armed;
	strscpy(report->name, subsys->name);
	if (subsys->uncovered)
		subsys->uncovered(report->uncovered, sizeof(report->uncovered));
	for (unsigned int kind = 0; kind < LBM_MAX_KINDS && subsys->kinds[kind]; kind++)
		strscpy(report->kinds[kind], subsys->kinds[kind]);
}

static int report_filter(const struct lbm_policy *policy, const struct lbm_filter *filter,
			 struct lbm_filter_report __user *to)
{
	struct lbm_filter_report *report __free(kvfree) = kvzalloc(sizeof(*report), GFP_KERNEL);

	if (!report)
		return -ENOMEM;
	report->id = filter->id;
	report->dropped = atomic64_read(&filter->dropped);
	report->faults = atomic64_read(&filter->faults);
	report->changed = atomic64_read(&filter->changed);
	report->packets = filter->retired_packets +
			  packets_wanted(policy, filter->subsys, filter->label.wants);
	report->prog_id = filter->prog ? filter->prog->aux->id : 0;
	report->budget = filter->budget;
	report->last_fault = READ_ONCE(filter->last_fault);
	report->label = filter->label;
	strscpy(report->subsystem, filter->subsys->name);
	lbm_report_reasons(filter, report);
	return copy_to_user(to, report, offsetof(typeof(*report), reasons[report->reason_count])) ?
		       -EFAULT :
		       0;
}

int lbm_report(const struct lbm_policy *policy, struct lbm_query *query)
{
	struct lbm_filter_report __user *reports = u64_to_user_ptr(query->filters);
	unsigned int room = min(query->filter_count, policy->count);
	struct lbm_subsys *subsys;
	int err = 0;

	query->generation = policy->generation;
	query->filter_count = policy->count;
	query->subsystem_count = 0;
	lbm_mode_report(query);
	memset(query->subsystems, 0, sizeof(query->subsystems));
	lbm_for_each_subsys(subsys)
		report_subsys(policy, subsys, &query->subsystems[query->subsystem_count++]);
	for (unsigned int i = 0; !err && i < room; i++)
		err = report_filter(policy, policy->filters[i], &reports[i]);
	return err;
}
