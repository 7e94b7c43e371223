/* SPDX-License-Identifier: GPL-2.0 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM lbm_debug

#if !defined(LBM_PRINT_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define LBM_PRINT_TRACE_H

#include <linux/tracepoint.h>

/* clang-format off */
TRACE_EVENT(lbm_printk,
	    TP_PROTO(const char *line),
	    TP_ARGS(line),
	    TP_STRUCT__entry(__string(line, line)),
	    TP_fast_assign(__assign_str(line);),
	    TP_printk("%s", __get_str(line)));
/* clang-format on */

#endif

#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE print_trace
#include <trace/define_trace.h>
