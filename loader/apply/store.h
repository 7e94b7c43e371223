/* SPDX-License-Identifier: GPL-2.0 */
/* The files that saved policies are made of, named by a digest of what they came from. */
#ifndef LBM_STORE_H
#define LBM_STORE_H

#include "layers.h"

#define STATE_FOLDER "/var/lib/lbm"

char *store_name(const struct draft *file, const char *suffix);

/* With @only_new, whether this program has added it. Otherwise it also counts as in use. */
bool store_has(const char *name, bool only_new);
/* In memory, until store_write(). */
void store_add(const char *name, const char *bytes, size_t size);
int store_open(const char *name);

void store_write(void);
/* Removes each file that this program has not used. */
void store_prune(void);

#endif
