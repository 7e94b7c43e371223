// SPDX-License-Identifier: GPL-2.0
#include "packs.h"

#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>

#include "tool.h"

#define PACKS "lib/lbm/packs/"

/* A pack's name has no dot, and wins over a file: a folder cannot pass its own off as ours. */
int open_pack(const char *name)
{
	char *relative = text_of(PACKS "%s.o", name), *path = own_path(relative);
	int fd = *name == '/' || strchr(name, '.') ? -1 : open(path, O_RDONLY | O_CLOEXEC);

	free(relative);
	free(path);
	return fd;
}

struct words pack_names(void)
{
	char *folder = own_path(PACKS), *pattern = text_of("%s*/*.o", folder);
	struct words names = {};
	glob_t packs = {};

	glob(pattern, 0, NULL, &packs);
	for (size_t i = 0; i < packs.gl_pathc; i++) {
		const char *name = packs.gl_pathv[i] + strlen(folder);

		words_add(&names, need(strndup(name, strlen(name) - strlen(".o"))));
	}
	globfree(&packs);
	free(pattern);
	free(folder);
	return names;
}
