/* SPDX-License-Identifier: GPL-2.0 */
/* The files on which a build depends, and their state. */
#ifndef LBM_INPUTS_H
#define LBM_INPUTS_H

#include <stdio.h>
#include <time.h>

#include "compile.h"

/* An input is one of these letters, and then a path. */
#define INPUT_OWN 'o' /* the user's, known by its contents */
#define INPUT_SYSTEM 's' /* known by its size and times */
#define INPUT_RIVAL 'r' /* a header there could be found in place of one that was read */

/* From clang's -MF file. @folders are those of -I. words_free() frees the result. */
struct words inputs_read(int depfile, const struct words *folders);

/* False if no build can rest on it: it is missing, or has changed since @settled, if given. */
bool input_describe(FILE *out, char kind, const char *path, const struct timespec *settled);

/* Whether it may use the time of day, or a file that clang does not report. */
bool has_hidden_inputs(const void *text, size_t size);

#endif
