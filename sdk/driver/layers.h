/* SPDX-License-Identifier: GPL-2.0 */
/* Folders of one name in /etc/lbm, /run/lbm and /usr/lib/lbm, read as one, as systemd does. */
#ifndef LBM_LAYERS_H
#define LBM_LAYERS_H

#include <stdbool.h>
#include <stddef.h>

#define LAYER_LASTING "/etc/lbm"
#define LAYER_UNTIL_REBOOT "/run/lbm"

/* A file as it is, or as it is about to be written. */
struct draft {
	const char *path;
	const char *text;
	size_t size;
};

struct drafts {
	struct draft *items;
	size_t count;
};

struct layers {
	const char *name; /* such as "devices.d", or a path for that folder alone */
	bool is_path;
	const char *const *suffixes; /* of the files that count; ends with NULL */
	bool lasting_only; /* as it will be after a reboot */
	struct drafts drafts; /* in place of their files */
};

/*
 * In the order of their names. Of files with one name the first layer's counts,
 * and if that is empty or a link to /dev/null, none. Kept until the program ends.
 */
struct drafts layers_read(const struct layers *layers);

/* Gives @file the text at its path. */
void layers_read_file(struct draft *file);

bool has_suffix(const char *path, const char *suffix);

#endif
