/* SPDX-License-Identifier: GPL-2.0 */
/* The prebuilt filters that are installed beside this program. */
#ifndef LBM_PACKS_H
#define LBM_PACKS_H

#include "compile.h"

/* A descriptor of its ELF, or -1 if there is no such pack. */
int open_pack(const char *name);
struct words pack_names(void);

#endif
