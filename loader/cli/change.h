/* SPDX-License-Identifier: GPL-2.0 */
/* A change of the policy and of the files that record it, as the commands make one. */
#ifndef LBM_CHANGE_H
#define LBM_CHANGE_H

#include "commands.h"

#define CHANGE_SHORT_OPTIONS "y"
#define CHANGE_LONG_OPTIONS \
	{ "yes", no_argument, NULL, 'y' }, { "try", required_argument, NULL, 'T' }
#define CHANGE_HELP                                                                        \
	"  -y, --yes         even if it cuts off the last keyboard, a mounted disk or a\n" \
	"                    network link\n"                                               \
	"  --try SECONDS     undo it after that time, unless `lbm confirm` follows\n"

struct change {
	bool yes;
	unsigned int seconds;
	struct lbm_kernel *kernel;
	struct lbm_snapshot *before;
	struct output *files;
	size_t file_count;
	json_t *later; /* the paths that `lbm confirm` is to write */
};

/* Takes what getopt_long() returned, if it is one of these. */
bool change_option(struct change *change, int option, const char *usage);

/* Waits for any other command's change to end. */
void change_begin(struct change *change);

/* Ends the program if the kernel would refuse it, or loading @objects is a lock-out that is not wanted. */
void change_check(const struct change *change, struct lbm_object *const *objects, size_t count);

/* Before the commit: a file that is to be written once the change stands. */
void change_add_file(struct change *change, const struct draft *file);

/* After the commit. */
void change_end(struct change *change);

#endif
