// SPDX-License-Identifier: GPL-2.0
/* Runs filters in the modules, as a trial policy that no real packet meets. */
#include <sched.h>

#include "replay.h"

static struct lbm_kernel *kernel;
static struct lbm_snapshot *counters;

/* Packets travel as contexts, so unlike filters they need the module's very layout. */
static void check_layout(struct lbm_layouts *layouts, const char *subsystem)
{
	struct lbm_fields own = own_layout(subsystem);
	const struct lbm_fields *running;
	bool same;

	check(lbm_running_layout(layouts, subsystem, &running), false);
	same = own.count == running->count;
	for (size_t i = 0; same && i < own.count; i++)
		same = !strcmp(own.items[i].name, running->items[i].name) &&
		       own.items[i].offset == running->items[i].offset &&
		       own.items[i].size == running->items[i].size;
	if (!same)
		die("the running lbm_%s is of another release; --kernel needs the module that came "
		    "with this program",
		    subsystem);
	lbm_fields_free(&own);
}

/* As in a native replay, a per-CPU map then has one value. */
static void stay_on_this_cpu(void)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);
}

static void start(struct replay *replay)
{
	const struct filters *opened = &replay->arguments;
	struct lbm_layouts layouts = {};

	check(lbm_kernel_open(&kernel), false);
	check(lbm_kernel_begin_trial(kernel), false);
	for (size_t i = 0; i < replay->filter_count; i++)
		check_layout(&layouts, replay->filters[i].subsystem->name);
	lbm_layouts_free(&layouts);
	check(lbm_kernel_change(kernel, opened->objects, opened->count, NULL, 0), opened->verbose);
	check(lbm_kernel_snapshot(kernel, &counters), false);
	stay_on_this_cpu();
}

/* The counters tell who dropped. They are in the order of loading, as our filters are. */
static void read_verdicts(struct replay *replay)
{
	struct lbm_snapshot *before = counters;

	check(lbm_kernel_snapshot(kernel, &counters), false);
	for (size_t i = 0; i < replay->filter_count; i++) {
		const struct lbm_filter_report *report = &counters->reports[i];

		if (report->dropped != before->reports[i].dropped)
			set_verdict(&replay->filters[i], true, report->last_fault,
				    report->last_reason);
	}
	lbm_snapshot_free(before);
}

static void read_changes(struct packet *packet, const GByteArray *bytes)
{
	const struct lbm_run *run = &packet->run;
	u32 size = min(min(run->length, run->readable), LBM_MAX_CHANGED);
	u8 original[LBM_MAX_CHANGED];

	memcpy(packet->head, bytes->data + bytes->len - run->readable, size);
	run->copy(run, 0, original, size);
	while (size && packet->head[size - 1] == original[size - 1])
		size--;
	packet->head_size = size;
}

static void judge(struct replay *replay, struct packet *packet)
{
	g_autoptr(GByteArray) bytes = g_byte_array_new();
	enum lbm_tried outcome;

	packet->subsystem->serialize(packet, bytes);
	check(lbm_kernel_try(kernel, packet->subsystem->name, packet->run.peer->number, bytes->data,
			     bytes->len, &outcome),
	      false);

	for (size_t i = 0; i < replay->filter_count; i++)
		replay->filters[i].verdict = outcome == LBM_TRIED_UNINSPECTED ? VERDICT_UNKNOWN :
										VERDICT_ALLOW;
	if (outcome == LBM_TRIED_DROPPED)
		read_verdicts(replay);
	if (outcome == LBM_TRIED_CHANGED)
		read_changes(packet, bytes);
}

const struct engine kernel_engine = { start, judge };
