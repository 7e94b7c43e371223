/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The maps of native filters, for the program that hosts them. Results are those
 * of bpf(2): 0 or a negative errno. A per-CPU map has one processor.
 */
#ifndef LBM_REPLAY_MAPS_H
#define LBM_REPLAY_MAPS_H

#include <linux/types.h>
#include <stddef.h>

struct bpf_map;
struct lbm_object;
struct map;

/* @library is the object's native build, from dlopen(). */
void maps_create(const struct lbm_object *object, void *library);
void maps_destroy(const struct lbm_object *object);
/* Frees the values that were deleted or replaced, to which a filter could still point. */
void maps_end_packet(void);

/* NULL if the object has no map of that name. */
struct map *map_find(const struct lbm_object *object, const char *name);
/* Has its type and sizes. */
const struct bpf_map *map_definition(const struct map *map);

/* The value in place, or NULL. It is no use of the entry, as far as an LRU hash goes. */
void *map_lookup(const struct map *map, const void *key);
long map_update(struct map *map, const void *key, const void *value, __u64 flags);
long map_delete(struct map *map, const void *key);
/* The first key if @key is NULL or absent, and -ENOENT after the last. */
long map_next_key(const struct map *map, const void *key, void *next);

typedef void ring_reader(void *context, const void *record, size_t size);

/* Takes a ring buffer's records, oldest first, and returns how many there were. */
long map_drain(struct map *map, ring_reader *read, void *context);

#endif
