/* SPDX-License-Identifier: GPL-2.0 */
/* The words of a line of text. Each function skips white space first. */
#ifndef LBM_SCAN_H
#define LBM_SCAN_H

#include "replay.h"

struct scanner {
	const char *at;
	bool failed; /* something that was required was not there */
};

/* Takes @word if it comes next. */
bool scan_optional(struct scanner *scanner, const char *word);
void scan_word(struct scanner *scanner, const char *word);

/* The place in @choices of the next character. */
unsigned int scan_choice(struct scanner *scanner, const char *choices);

u64 scan_unsigned(struct scanner *scanner, unsigned int base, u64 limit);
s32 scan_signed(struct scanner *scanner);

/* Appends pairs of hex digits while there are any, and returns how many. */
u32 scan_bytes(struct scanner *scanner, GByteArray *bytes);

#endif
