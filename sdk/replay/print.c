// SPDX-License-Identifier: GPL-2.0
/* Where lbm_printk() goes in a native build. */
#include "lbm_run.h"

#include <lbm/printk.h>

static void (*line_handler)(const char *line, void *data);
static void *handler_data;

void lbm_on_printk(void (*handler)(const char *line, void *data), void *data)
{
	line_handler = handler;
	handler_data = data;
}

void lbm_run_print(const char *line)
{
	if (line_handler)
		line_handler(line, handler_data);
	else
		fprintf(stderr, "lbm_printk: %s\n", line);
}
