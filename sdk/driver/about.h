/* SPDX-License-Identifier: GPL-2.0 */
/* What a filter says of itself. */
#ifndef LBM_ABOUT_H
#define LBM_ABOUT_H

/* The block comment that opens the C file at @path, with a line for each paragraph and a NUL. */
void write_opening_comment(int fd, const char *path);

#endif
