/* SPDX-License-Identifier: GPL-2.0 */
/* What the core and a subsystem tell each other of a packet that someone is to hear of. */
#ifndef LBM_EVENT_H
#define LBM_EVENT_H

#include <linux/llist.h>
#include <linux/ratelimit.h>
#include <linux/workqueue.h>

#include "lbm_uapi.h"

struct lbm_filter;
struct lbm_flow;
struct lbm_subsys;

struct lbm_objection {
	const struct lbm_filter *filter; /* NULL if it is LBM's own */
	const char *reason;
	enum lbm_fault fault;
	bool enforced;
};

/**
 * struct lbm_sighting - a packet or a binding that has been judged
 * @subsys: whose it is
 * @kind: of a packet
 * @dir: LBM_RX, LBM_TX or LBM_BIND
 * @pkt: as the subsystem handed it in; of a binding, its run's packet
 * @ctx: of a binding. A packet's has only the fields that filters read.
 * @fate: the verdict
 * @objections: that led to it
 * @objection_count: at most LBM_MAX_OBJECTIONS
 */
struct lbm_sighting {
	struct lbm_subsys *subsys;
	unsigned int kind;
	unsigned int dir;
	void *pkt;
	const void *ctx;
	enum lbm_fate fate;
	const struct lbm_objection *objections;
	unsigned int objection_count;
};

/* For a packet that the subsystem drops without asking the filters. It counts nothing. */
void lbm_announce_drop(struct lbm_subsys *subsys, unsigned int kind, unsigned int dir, void *pkt,
		       const char *reason);

/* One event on its way to one monitor, which gets all of its frames or none. */
struct lbm_capture {
	bool all; /* the monitor sees allowed packets too */
	bool payloads; /* or else it must get no keystroke, key, or content of any kind */
};

/**
 * struct lbm_frame - a packet in the subsystem's link type
 * @header_size: of what precedes the payload
 * @length: of the payload
 * @harmless: how many of its first bytes any monitor may have
 * @made_up: it is not the sighted packet, but helps a reader to understand that
 * @kept: out: how many of the payload's bytes to write
 */
struct lbm_frame {
	u32 header_size;
	u32 length;
	u32 harmless;
	bool made_up;
	u32 kept;
};

/* Zeroed room for the header and the kept bytes. NULL if the event is lost. */
void *lbm_capture_frame(struct lbm_capture *capture, struct lbm_frame *frame);
/* Takes the payload off the last frame, for when it turns out to be unreadable. */
void lbm_capture_cut(struct lbm_capture *capture);
/* True the first time that the monitor meets @device, a number other than 0. */
bool lbm_capture_meets(struct lbm_capture *capture, u64 device);

/* The rest is the core's own. */

enum lbm_switch { LBM_STATISTICS, LBM_PROFILING, LBM_DEBUGGING, LBM_SWITCHES };

/* Each has its own limit, so that a flood of one hides none of the others. */
enum lbm_log_topic { LBM_LOG_REFUSALS, LBM_LOG_DROPS, LBM_LOG_ALLOWED, LBM_LOG_TOPICS };

struct lbm_tally {
	atomic64_t packets;
	atomic64_t bytes;
	atomic64_t dropped;
};

struct lbm_watch {
	bool switches[LBM_SWITCHES];
	bool sees_all; /* each packet is sighted, and the subsystem's module is held */
	struct lbm_tally tallies[LBM_MAX_KINDS][2]; /* the second is of LBM_TX */
	atomic64_t lost;
	struct dentry *folder;

	struct ratelimit_state limits[LBM_LOG_TOPICS];
	struct llist_head lines;
	struct work_struct print;
	atomic64_t unlogged;
	u64 unlogged_told;
	struct delayed_work tell_unlogged;
};

#endif
