// SPDX-License-Identifier: GPL-2.0
#include "inputs.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "scratch.h"
#include "tool.h"

static void add_once(struct words *words, char *word)
{
	for (size_t i = 0; i < words->count; i++) {
		if (!strcmp(words->items[i], word)) {
			free(word);
			return;
		}
	}
	words_add(words, word);
}

/* Undoes make's quoting in place. NULL after the last. */
static char *next_path(char **rest)
{
	char *from = *rest, *path, *to;

	while (*from == ' ' || *from == '\n' || (*from == '\\' && from[1] == '\n'))
		from++;
	for (path = to = from; *from && *from != ' ' && *from != '\n'; *to++ = *from++)
		from += (*from == '\\' && (from[1] == ' ' || from[1] == '#')) ||
			(*from == '$' && from[1] == '$');
	*rest = from + !!*from;
	*to = '\0';
	return *path ? path : NULL;
}

/* What an #include would say to find @path in @folder, or NULL. clang leaves out a first "./". */
static const char *name_in(const char *folder, const char *path)
{
	size_t length;

	while (*folder == '.' && (!folder[1] || folder[1] == '/'))
		folder += 1 + strspn(folder + 1, "/");
	length = strlen(folder);
	if (!length)
		return *path == '/' ? NULL : path;
	if (strncmp(path, folder, length) != 0 ||
	    (folder[length - 1] != '/' && path[length] != '/'))
		return NULL;
	return path + length + strspn(path + length, "/");
}

static void add_rivals(struct words *inputs, const struct words *folders, const char *name)
{
	for (size_t i = 0; name && i < folders->count; i++)
		add_once(inputs, text_of("%c%s/%s", INPUT_RIVAL, folders->items[i], name));
}

static bool is_system(const char *path, const char *own_headers)
{
	return name_in(own_headers, path) || name_in("/usr/include", path) ||
	       name_in("/usr/lib", path);
}

struct words inputs_read(int depfile, const struct words *given)
{
	static const char *const usual[] = { "/usr/local/include", "/usr/include", LBM_ARCH_INCLUDE,
					     "." };
	char *text = read_all(depfile, &(size_t){ 0 }), *rest = need(text), *path;
	char *own_headers = own_path("include");
	struct words inputs = {}, folders = {};
	size_t read;

	words_add(&folders, own_headers);
	for (size_t i = 0; i < ARRAY_SIZE(usual); i++)
		add_once(&folders, need(strdup(usual[i])));
	for (size_t i = 0; i < given->count; i++)
		add_once(&folders, need(strdup(given->items[i])));

	next_path(&rest); /* the target */
	while ((path = next_path(&rest))) {
		bool system = is_system(path, own_headers);

		if (name_in(SCRATCH_FOLDER, path) || !strcmp(path, STANDARD_INPUT))
			continue;
		add_once(&inputs, text_of("%c%s", system ? INPUT_SYSTEM : INPUT_OWN, path));
		if (!system && strchr(path, '/'))
			add_once(&folders, need(strndup(path, basename(path) - path)));
	}

	read = inputs.count;
	for (size_t i = 0; i < read; i++) {
		const char *file = inputs.items[i] + 1;
		bool placed = false;

		for (size_t f = 0; f < folders.count; f++) {
			add_rivals(&inputs, &folders, name_in(folders.items[f], file));
			placed |= name_in(folders.items[f], file) != NULL;
		}
		/* One of clang's own, such as stddef.h. */
		if (!placed)
			add_rivals(&inputs, &folders, basename(file));
	}
	words_free(&folders);
	free(text);
	return inputs;
}

bool has_hidden_inputs(const void *text, size_t size)
{
	static const char *const signs[] = { "__DATE__",    "__TIME",  "__has_include",
					     "__has_embed", ".incbin", ".include" };

	for (size_t i = 0; i < ARRAY_SIZE(signs); i++)
		if (memmem(text, size, signs[i], strlen(signs[i])))
			return true;
	return false;
}

static bool describe_contents(FILE *out, const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	size_t size;
	char *text = read_all(fd, &size);
	bool usable = text && !has_hidden_inputs(text, size);

	if (usable) {
		fprintf(out, "%zu\n", size);
		fwrite(text, 1, size, out);
	}
	if (fd >= 0)
		close(fd);
	free(text);
	return usable;
}

static bool is_later(const struct timespec *time, const struct timespec *other)
{
	return time->tv_sec != other->tv_sec ? time->tv_sec > other->tv_sec :
					       time->tv_nsec > other->tv_nsec;
}

bool input_describe(FILE *out, char kind, const char *path, const struct timespec *settled)
{
	struct stat status;

	if (stat(path, &status)) {
		fputs("absent\n", out);
		return kind == INPUT_RIVAL;
	}
	if (settled && is_later(&status.st_ctim, settled))
		return false;
	if (kind == INPUT_RIVAL) {
		fprintf(out, "%o\n", status.st_mode & S_IFMT);
		return true;
	}
	if (!S_ISREG(status.st_mode))
		return false;
	if (kind == INPUT_OWN)
		return describe_contents(out, path);
	fprintf(out, "%ld %ld.%ld %ld.%ld\n", status.st_size, status.st_mtim.tv_sec,
		status.st_mtim.tv_nsec, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
	return true;
}
