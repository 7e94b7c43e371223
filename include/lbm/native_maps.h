/* SPDX-License-Identifier: (LGPL-2.1 OR BSD-2-Clause) */
/* The map helpers that a native filter's host provides. @map is its definition. */
#ifndef LBM_NATIVE_MAPS_H
#define LBM_NATIVE_MAPS_H

#include <linux/types.h>

void *lbm_map_lookup(void *map, const void *key);
long lbm_map_update(void *map, const void *key, const void *value, __u64 flags);
long lbm_map_delete(void *map, const void *key);
long lbm_ringbuf_output(void *map, void *data, __u64 size, __u64 flags);
void *lbm_ringbuf_reserve(void *map, __u64 size, __u64 flags);
void lbm_ringbuf_submit(void *record, __u64 flags);
void lbm_ringbuf_discard(void *record, __u64 flags);

#endif
