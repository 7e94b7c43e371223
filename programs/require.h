/* SPDX-License-Identifier: GPL-2.0 */
#pragma once

/* What is wrong, or NULL. */
typedef const char *problem;

#define REQUIRE(condition, text)     \
	do {                         \
		if (!(condition))    \
			return text; \
	} while (0)
