/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LBM_MONITOR_H
#define LBM_MONITOR_H

#include <stdio.h>

#include "commands.h"

/* event.c. These give only text that is safe for a terminal. */
void print_event(const struct lbm_event *event, bool json, bool with_payload);
void print_loss(uint64_t count, bool json);
/* Such as "dropped by one: why; audited by another: why". The caller frees it. */
char *event_verdict(const struct lbm_event *event);

/* pcapng.c. A failure to write stays in the stream's error flag. */
struct pcapng {
	FILE *out;
	uint32_t *link_types; /* of the interfaces so far */
	size_t interface_count;
};

void pcapng_begin(struct pcapng *file);
/* @comment may be empty. @lost counts the events that are missing near this one. */
void pcapng_add(struct pcapng *file, const struct lbm_event *event, const char *comment,
		uint64_t lost);

#endif
