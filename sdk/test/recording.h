/* SPDX-License-Identifier: GPL-2.0 */
/* A test's packets, as the frames of a capture. */
#ifndef LBM_TEST_RECORDING_H
#define LBM_TEST_RECORDING_H

#include <lbm/test/harness.h>

#include "replay.h"

/* The frame lasts until recording_clear(). */
const struct frame *recording_add(const struct lbm_test_packet *packet, u64 time);
void recording_clear(void);

#endif
