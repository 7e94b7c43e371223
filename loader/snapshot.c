// SPDX-License-Identifier: (LGPL-2.1 OR BSD-2-Clause)
/* Reading the policy and its counters. */
#include <sys/ioctl.h>

#include "internal.h"

static int query(const struct lbm_kernel *kernel, struct lbm_snapshot *snapshot)
{
	__u32 room;

	snapshot->query.filter_count = 16;
	do {
		room = snapshot->query.filter_count;
		free(snapshot->reports);
		snapshot->reports = calloc(room, sizeof(*snapshot->reports));
		if (!snapshot->reports)
			return lbm_fail_memory();
		snapshot->query.filters = (uintptr_t)snapshot->reports;
		if (ioctl(kernel->fd, LBM_IOC_QUERY, &snapshot->query))
			return lbm_fail(errno, "cannot read the policy: %s", strerror(errno));
	} while (snapshot->query.filter_count > room);
	return 0;
}

static void describe_wants(const struct lbm_query *query, const struct lbm_filter_report *report,
			   char text[LBM_TEXT_SIZE])
{
	const struct lbm_subsystem_report *subsystem = query->subsystems;

	while (strcmp(subsystem->name, report->subsystem) != 0)
		subsystem++;
	lbm_describe_wants(report->label.wants, subsystem->kinds, text);
}

static int describe(struct lbm_snapshot *snapshot)
{
	const struct lbm_query *query = &snapshot->query;

	snapshot->filters = calloc(query->filter_count + 1, sizeof(*snapshot->filters));
	snapshot->wants = calloc(query->filter_count + 1, sizeof(*snapshot->wants));
	if (!snapshot->filters || !snapshot->wants)
		return lbm_fail_memory();
	snapshot->policy = (struct lbm_policy_status){
		.generation = query->generation,
		.enforcing = query->mode & LBM_MODE_ENFORCING,
		.locked = query->mode & LBM_MODE_LOCKED,
		.unconfirmed = query->unconfirmed,
		.rollback_seconds = query->rollback_seconds,
	};
	for (size_t i = 0; i < query->filter_count; i++) {
		const struct lbm_filter_report *report = &snapshot->reports[i];

		describe_wants(query, report, snapshot->wants[i]);
		snapshot->filters[i] = (struct lbm_filter_status){
			.name = report->label.name,
			.subsystem = report->subsystem,
			.source = report->label.source,
			.settings = report->label.settings,
			.wants = snapshot->wants[i],
			.last_reason = report->last_reason,
			.packets = report->packets,
			.dropped = report->dropped,
			.faults = report->faults,
			.prog_id = report->prog_id,
			.budget = report->budget,
			.native = report->label.flags & LBM_FILTER_NATIVE,
			.changes = report->label.wants & LBM_CHANGES,
			.changed = report->changed,
			.audit = report->label.flags & LBM_FILTER_AUDIT,
			.transient = report->label.flags & LBM_FILTER_TRANSIENT,
		};
	}
	for (size_t i = 0; i < query->subsystem_count; i++) {
		const struct lbm_subsystem_report *report = &query->subsystems[i];

		snapshot->subsystems[i] = (struct lbm_subsystem_status){
			.name = report->name,
			.uncovered = report->uncovered,
			.armed = report->armed,
			.packets = report->packets,
			.dropped = report->dropped,
			.uninspected = report->uninspected,
			.lost = report->lost,
			.unlogged = report->unlogged,
		};
	}
	return 0;
}

int lbm_kernel_snapshot(struct lbm_kernel *kernel, struct lbm_snapshot **result)
{
	struct lbm_snapshot *snapshot = calloc(1, sizeof(*snapshot));
	int err = snapshot ? query(kernel, snapshot) ?: describe(snapshot) : lbm_fail_memory();

	if (err)
		lbm_snapshot_free(snapshot);
	else
		*result = snapshot;
	return err;
}

void lbm_snapshot_free(struct lbm_snapshot *snapshot)
{
	if (!snapshot)
		return;
	free(snapshot->reports);
	free(snapshot->filters);
	free(snapshot->wants);
	free(snapshot);
}

const struct lbm_policy_status *lbm_snapshot_policy(const struct lbm_snapshot *snapshot)
{
	return &snapshot->policy;
}

int lbm_snapshot_check_changeable(const struct lbm_snapshot *snapshot)
{
	if (snapshot->policy.locked)
		return lbm_explain_mode(LBM_REFUSED_LOCKED);
	return snapshot->policy.unconfirmed ? lbm_explain_mode(LBM_REFUSED_UNCONFIRMED) : 0;
}

const struct lbm_filter_status *lbm_snapshot_filter(const struct lbm_snapshot *snapshot,
						    size_t index)
{
	return index < snapshot->query.filter_count ? &snapshot->filters[index] : NULL;
}

const char *lbm_snapshot_reason(const struct lbm_snapshot *snapshot, size_t filter, size_t index,
				uint64_t *dropped)
{
	if (filter >= snapshot->query.filter_count ||
	    index >= snapshot->reports[filter].reason_count)
		return NULL;
	*dropped = snapshot->reports[filter].reasons[index].dropped;
	return snapshot->reports[filter].reasons[index].text;
}

const struct lbm_subsystem_status *lbm_snapshot_subsystem(const struct lbm_snapshot *snapshot,
							  size_t index)
{
	return index < snapshot->query.subsystem_count ? &snapshot->subsystems[index] : NULL;
}
