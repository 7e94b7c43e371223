// SPDX-License-Identifier: GPL-2.0
/* From a verdict to those who want to hear of it: the log, the monitors and the statistics. */
#include "core.h"

static void announce(const struct lbm_sighting *sighting)
{
	guard(rcu)();
	lbm_watch_count(sighting);
	lbm_log_event(sighting);
	lbm_monitors_tell(sighting);
}

void lbm_announce_drop(struct lbm_subsys *subsys, unsigned int kind, unsigned int dir, void *pkt,
		       const char *reason)
{
	const struct lbm_objection own = { .reason = reason, .enforced = true };

	announce(&(struct lbm_sighting){ subsys, kind, dir, pkt, NULL, LBM_FATE_DROPPED, &own, 1 });
}
EXPORT_SYMBOL_GPL(lbm_announce_drop);

static enum lbm_fate fate_of(const struct lbm_flow *flow)
{
	if (flow->outcome == LBM_DROPPED || flow->outcome == LBM_UNINSPECTED)
		return LBM_FATE_DROPPED;
	return flow->objection_count ? LBM_FATE_AUDITED : LBM_FATE_ALLOWED;
}

/* Returns the outcome of @flow's packet, and readies it for the next. No @subsys, no event. */
enum lbm_outcome lbm_flow_conclude(struct lbm_flow *flow, struct lbm_subsys *subsys,
				   unsigned int kind, unsigned int dir, void *pkt)
{
	enum lbm_outcome outcome = flow->outcome;

	if (outcome == LBM_UNINSPECTED)
		lbm_flow_object(flow, &(struct lbm_objection){ .reason = "it cannot be inspected",
							       .enforced = true });
	if (subsys && (flow->objection_count || flow->watched))
		announce(&(struct lbm_sighting){ subsys, kind, dir, pkt, flow->run.ctx,
						 fate_of(flow), flow->objections,
						 flow->objection_count });
	flow->eventful = 0;
	return outcome;
}
EXPORT_SYMBOL_GPL(lbm_flow_conclude);

/* @report starts as zeros. */
static void report_objection(const struct lbm_objection *objection,
			     struct lbm_objection_report *report)
{
	report->enforced = objection->enforced;
	report->fault = objection->fault;
	lbm_copy_reason(report->reason, objection->reason);
	if (!objection->filter)
		return;
	strscpy(report->filter, objection->filter->label.name);
	strscpy(report->source, objection->filter->label.source);
}

/* Likewise, and it has room for the objections. */
void lbm_event_report(const struct lbm_sighting *sighting, struct lbm_event_report *report)
{
	const struct lbm_subsys *subsys = sighting->subsys;

	report->fate = sighting->fate;
	report->direction = sighting->dir;
	strscpy(report->subsystem, subsys->name);
	if (sighting->dir != LBM_BIND)
		strscpy(report->kind, subsys->kinds[sighting->kind]);
	subsys->describe(sighting, &report->summary);
	report->objection_count = sighting->objection_count;
	for (unsigned int i = 0; i < sighting->objection_count; i++)
		report_objection(&sighting->objections[i], &report->objections[i]);
}
