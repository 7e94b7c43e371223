/* SPDX-License-Identifier: GPL-2.0 */
/* Files in memory. clang and the linker inherit them, and reach them under SCRATCH_FOLDER. */
#ifndef LBM_SCRATCH_H
#define LBM_SCRATCH_H

#include <stddef.h>

#define SCRATCH_FOLDER "/proc/self/fd"

int scratch_file(void);
/* From its start. */
void scratch_write(int fd, const void *bytes, size_t size);
int scratch_copy(const void *bytes, size_t size);
char *scratch_path(int fd);

/* All of any regular file, with a NUL after it. NULL if it cannot be read. */
char *read_all(int fd, size_t *size);

#endif
