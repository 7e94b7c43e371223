/* SPDX-License-Identifier: GPL-2.0 */
/* Reads a capture on a second thread, a bounded way ahead of the filters. */
#ifndef LBM_AHEAD_H
#define LBM_AHEAD_H

#include "capture.h"

struct ahead;

/* The capture is the thread's until ahead_next() has returned false, which also frees @ahead. */
struct ahead *ahead_start(struct capture *capture);
bool ahead_next(struct ahead *ahead, struct frame *frame);

#endif
