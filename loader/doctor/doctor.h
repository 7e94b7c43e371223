/* SPDX-License-Identifier: GPL-2.0 */
/* The checks of `lbm doctor`. None changes anything, and each needs only what it looks at. */
#ifndef LBM_DOCTOR_H
#define LBM_DOCTOR_H

#include "compile.h"
#include "tool.h"

enum outcome { MET, UNCHECKED, WARNING, UNMET };

struct checkup {
	const char *check; /* the one under way */
	json_t *findings;
	bool unmet;
};

/* @fix may be NULL. */
void note(struct checkup *checkup, enum outcome outcome, const char *fix, const char *format, ...)
	__attribute__((format(printf, 4, 5)));

/* sources.c: each gives lines without their ends, and none if it cannot be read. */
struct words lines_of_file(const char *path);
struct words lines_of_command(const char *const *command);
const char *first_line(struct words lines);
bool exists(const char *path);

/* kernel.c */
void check_kernel(struct checkup *checkup);
void check_modules(struct checkup *checkup);
void check_signatures(struct checkup *checkup);
void check_lockdown(struct checkup *checkup);

/* hooks.c */
void check_hooks(struct checkup *checkup);
void check_live_patches(struct checkup *checkup);

/* system.c */
void check_usbguard(struct checkup *checkup);
void check_boot(struct checkup *checkup);

#endif
