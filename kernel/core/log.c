// SPDX-License-Identifier: GPL-2.0
/*
 * Events in the kernel log, and so in the journal. A worker prints them, as the
 * console may be a device whose driver is in the middle of the packet.
 */
#include <linux/seq_buf.h>
#include <linux/string_helpers.h>

#include "core.h"

#define LINE_SIZE 900

struct line {
	struct llist_node node;
	char text[LINE_SIZE];
	struct lbm_event_report event;
};

/* Devices and filters choose these words, and must not get to end them or the line. */
static void add_quoted(struct seq_buf *line, const char *text)
{
	char *room;
	size_t size;
	int used;

	seq_buf_puts(line, " \"");
	size = seq_buf_get_buf(line, &room);
	used = string_escape_str(text, room, size, ESCAPE_HEX | ESCAPE_NAP | ESCAPE_APPEND, "\"\\");
	seq_buf_commit(line, used < size ? used : -1);
	seq_buf_putc(line, '"');
}

static const char *verb_of(const struct lbm_event_report *event)
{
	bool binding = event->direction == LBM_BIND;

	if (event->fate == LBM_FATE_ALLOWED)
		return "allowed";
	if (event->fate == LBM_FATE_AUDITED)
		return binding ? "would refuse" : "would drop";
	return binding ? "refused" : "dropped";
}

/* The device's own words come last, where they can push nothing else off the line. */
static void write_line(struct seq_buf *line, const struct lbm_event_report *event)
{
	const struct lbm_summary *about = &event->summary;

	seq_buf_printf(line, "%s %s %s", verb_of(event), event->subsystem, about->device);
	if (event->direction != LBM_BIND)
		seq_buf_printf(line, " %s %s", event->direction == LBM_RX ? "rx" : "tx",
			       event->kind);
	seq_buf_printf(line, " (%s)", about->detail);
	for (unsigned int i = 0; i < event->objection_count; i++) {
		const struct lbm_objection_report *objection = &event->objections[i];

		if (event->fate == LBM_FATE_DROPPED && !objection->enforced)
			continue;
		seq_buf_puts(line, " by");
		add_quoted(line, *objection->filter ? objection->filter : KBUILD_MODNAME);
		seq_buf_puts(line, " for");
		add_quoted(line, objection->reason);
	}
	if (*about->id)
		seq_buf_printf(line, " device %s", about->id);
	if (*about->name)
		add_quoted(line, about->name);
}

static void print_lines(struct work_struct *work)
{
	struct lbm_watch *watch = container_of(work, struct lbm_watch, print);
	struct llist_node *oldest = llist_reverse_order(llist_del_all(&watch->lines));
	struct line *line, *next;

	llist_for_each_entry_safe(line, next, oldest, node) {
		struct seq_buf text;

		seq_buf_init(&text, line->text, sizeof(line->text));
		write_line(&text, &line->event);
		if (line->event.fate == LBM_FATE_ALLOWED)
			pr_info("%s\n", seq_buf_str(&text));
		else
			pr_notice("%s\n", seq_buf_str(&text));
		kfree(line);
	}
}

static void tell_unlogged(struct work_struct *work)
{
	struct lbm_subsys *subsys = container_of(work, struct lbm_subsys, watch.tell_unlogged.work);
	u64 unlogged = atomic64_read(&subsys->watch.unlogged);

	if (unlogged == subsys->watch.unlogged_told)
		return;
	pr_notice("%llu more %s events were not logged\n", unlogged - subsys->watch.unlogged_told,
		  subsys->name);
	subsys->watch.unlogged_told = unlogged;
}

static enum lbm_log_topic topic_of(const struct lbm_sighting *sighting)
{
	if (sighting->fate == LBM_FATE_ALLOWED)
		return LBM_LOG_ALLOWED;
	return sighting->dir == LBM_BIND ? LBM_LOG_REFUSALS : LBM_LOG_DROPS;
}

void lbm_log_event(const struct lbm_sighting *sighting)
{
	struct lbm_watch *watch = &sighting->subsys->watch;
	enum lbm_log_topic topic = topic_of(sighting);
	struct line *line = NULL;

	if (topic == LBM_LOG_ALLOWED && !READ_ONCE(watch->switches[LBM_DEBUGGING]))
		return;
	if (__ratelimit(&watch->limits[topic]))
		line = kzalloc(struct_size(line, event.objections, sighting->objection_count),
			       GFP_ATOMIC | __GFP_NOWARN);
	if (!line) {
		atomic64_inc(&watch->unlogged);
		schedule_delayed_work(&watch->tell_unlogged, DEFAULT_RATELIMIT_INTERVAL);
		return;
	}
	lbm_event_report(sighting, &line->event);
	llist_add(&line->node, &watch->lines);
	schedule_work(&watch->print);
}

void lbm_log_add(struct lbm_subsys *subsys)
{
	struct lbm_watch *watch = &subsys->watch;

	for (unsigned int topic = 0; topic < LBM_LOG_TOPICS; topic++) {
		ratelimit_default_init(&watch->limits[topic]);
		/* Which silences its own count: ours does not wait for a later event. */
		ratelimit_set_flags(&watch->limits[topic], RATELIMIT_MSG_ON_RELEASE);
	}
	INIT_WORK(&watch->print, print_lines);
	INIT_DELAYED_WORK(&watch->tell_unlogged, tell_unlogged);
}

void lbm_log_remove(struct lbm_subsys *subsys)
{
	flush_work(&subsys->watch.print);
	flush_delayed_work(&subsys->watch.tell_unlogged);
}
