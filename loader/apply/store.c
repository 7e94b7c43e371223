// SPDX-License-Identifier: GPL-2.0
#include "store.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <sha2.h>
#include <unistd.h>

#include "parser.h"
#include "scratch.h"

#define STORE STATE_FOLDER "/store"

/* Those in use. Only a new one has its text here. */
static struct drafts files;

char *store_name(const struct draft *file, const char *suffix)
{
	const char *name = basename(file->path);
	char digest[SHA256_DIGEST_STRING_LENGTH];
	SHA2_CTX sum;

	SHA256Init(&sum);
	SHA256Update(&sum, (const uint8_t *)name, strlen(name) + 1);
	SHA256Update(&sum, (const uint8_t *)file->text, file->size);
	return text_of("%s%s", SHA256End(&sum, digest), suffix);
}

static struct draft *find(const char *name)
{
	for (struct draft *file = files.items; file < files.items + files.count; file++)
		if (!strcmp(basename(file->path), basename(name)))
			return file;
	return NULL;
}

static struct draft *use(const char *name)
{
	if (!find(name))
		APPEND(files.items, files.count, ((struct draft){ text_of(STORE "/%s", name) }));
	return need(find(name));
}

bool store_has(const char *name, bool only_new)
{
	const struct draft *file = use(name);

	return file->text || (!only_new && !access(file->path, R_OK));
}

void store_add(const char *name, const char *bytes, size_t size)
{
	struct draft *file = use(name);

	file->text = bytes;
	file->size = size;
}

int store_open(const char *name)
{
	const struct draft *file = use(name);
	int fd = file->text ? scratch_copy(file->text, file->size) :
			      open(file->path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		die("cannot read %s: %s", file->path, strerror(errno));
	return fd;
}

void store_write(void)
{
	make_private_folder(STATE_FOLDER);
	make_private_folder(STORE);
	for (const struct draft *file = files.items; file < files.items + files.count; file++) {
		struct output output;

		if (!file->text)
			continue;
		output = output_prepare(file->path, file->text, file->size);
		output_commit(&output);
	}
}

void store_prune(void)
{
	glob_t found = {};

	glob(STORE "/*", 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++)
		if (!find(found.gl_pathv[i]))
			unlink(found.gl_pathv[i]);
	globfree(&found);
}
