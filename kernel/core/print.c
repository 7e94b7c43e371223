// SPDX-License-Identifier: GPL-2.0
/* Where lbm_printk() goes in the kernel: a trace event, and so the trace pipe. */
#include <linux/trace_events.h>

#include "core.h"

#define CREATE_TRACE_POINTS
#include "print_trace.h"

void lbm_run_print(const char *line)
{
	trace_lbm_printk(line);
}

/* As with bpf_printk(), to load a filter that prints is to ask for its lines. */
void lbm_print_enable(void)
{
	if (trace_set_clr_event("lbm_debug", "lbm_printk", 1))
		pr_warn_ratelimited("cannot enable the trace event of lbm_printk()\n");
}
