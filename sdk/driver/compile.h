/* SPDX-License-Identifier: GPL-2.0 */
/* Running clang. Each function returns a descriptor of what it built, or ends the program. */
#ifndef LBM_COMPILE_H
#define LBM_COMPILE_H

#include <stdbool.h>
#include <stddef.h>

/* A NULL-ended list of arguments. */
struct words {
	const char **items;
	size_t count;
};

void words_add(struct words *words, const char *word);
/* And each word in it. */
void words_free(struct words *words);

struct compile_options {
	struct words includes;
	struct words defines;
	struct words warnings; /* such as -Wno-unused */
	bool bcc; /* <lbm/bcc.h> comes first */
};

/* From a filter's C file to its ELF, which has the source inside. */
int compile_filter(const char *path, const struct compile_options *options);

/* Likewise from C that messages call STANDARD_INPUT. Its own headers are in the current folder. */
#define STANDARD_INPUT "/dev/stdin"
int compile_text(const char *text, size_t size, const struct compile_options *options);

struct ruleset;

/* From rules to an ELF with one filter, @name. With @every_packet it skips none. */
int compile_rules(const struct ruleset *rules, const char *name, bool every_packet);

/* From the source inside an ELF to a shared object for this machine. */
int compile_native(const char *name, const void *source, size_t size);

/* Has compile_rules() make both builds at once, so that compile_native() finds its work done. */
void compile_expect_native(void);

#endif
