/* SPDX-License-Identifier: GPL-2.0 */
/* Capture files, through libwiretap or text.c. Errors end the program, unless they are returned. */
#ifndef LBM_CAPTURE_H
#define LBM_CAPTURE_H

#include "replay.h"

struct capture;

/* libwiretap can be started only once. */
void capture_library_start(void);

struct capture *capture_open(const char *path);

/* False at the end, whether that is the file's or comes early. */
bool capture_next(struct capture *capture, struct frame *frame);

/* Why the end came early, or NULL. */
const char *capture_damage(const struct capture *capture);

const char *encapsulation_name(int encapsulation);

/* Starts a file on @fd, to which capture_copy() adds the current frame: pcapng, or text for text. */
void capture_copy_to(struct capture *capture, int fd, const char *path);
void capture_copy(struct capture *capture, const char *comment);

void capture_close(struct capture *capture);

#endif
