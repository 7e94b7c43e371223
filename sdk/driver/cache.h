/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Earlier builds, found again without starting clang. One is used only if its
 * key is the same, byte for byte, and so is each file that it depended on.
 * The cache never fails a build: what it cannot do safely, it leaves undone.
 */
#ifndef LBM_CACHE_H
#define LBM_CACHE_H

#include "compile.h"

struct cache;

/* For one build, before clang starts. Its key has this program and the environment. */
struct cache *cache_open(void);
void cache_close(struct cache *cache);

/* These add to the key. */
void cache_add_words(struct cache *cache, const char *const *words);
void cache_add_source(struct cache *cache, const void *text, size_t size);
void cache_add_program(struct cache *cache, const char *name);

/* Writes what the same build made and said before, or returns false. */
bool cache_fetch(const struct cache *cache, int output, int messages);

/* @inputs is from inputs_read(). */
void cache_store(const struct cache *cache, const struct words *inputs, int output, int messages);

#endif
