// SPDX-License-Identifier: GPL-2.0
/* Output files that appear whole or not at all. One is open at a time. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tool.h"

static char *draft, *target;

static void remove_draft(void)
{
	if (draft)
		unlink(draft);
}

struct output output_open(const char *path)
{
	struct output output = { path };
	mode_t mask = umask(0);
	struct stat status;
	bool exists = !stat(path, &status);

	umask(mask);
	if (exists && !S_ISREG(status.st_mode)) {
		output.fd = open(path, O_WRONLY | O_CLOEXEC);
	} else {
		target = need(exists ? realpath(path, NULL) : strdup(path));
		draft = text_of("%s.XXXXXX", target);
		atexit(remove_draft);
		output.fd = mkostemp(draft, O_CLOEXEC);
		if (output.fd >= 0)
			fchmod(output.fd, exists ? status.st_mode & 0777 : 0666 & ~mask);
	}
	if (output.fd < 0)
		die("cannot write %s: %s", path, strerror(errno));
	return output;
}

void output_commit(struct output *output)
{
	if ((draft && fsync(output->fd)) || close(output->fd) || (draft && rename(draft, target)))
		die("cannot write %s: %s", output->path, strerror(errno));
	free(draft);
	free(target);
	draft = target = NULL;
}

void output_write(const char *path, const char *text)
{
	struct output output = output_open(path);

	if (dprintf(output.fd, "%s", text) < 0)
		die("cannot write %s: %s", path, strerror(errno));
	output_commit(&output);
}

bool is_same_file(const char *path, const char *other)
{
	struct stat a, b;

	return !stat(path, &a) && !stat(other, &b) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

void refuse_to_overwrite(const char *output, const char *input)
{
	if (is_same_file(output, input))
		die("%s is an input too; choose another name for the output", output);
}

static _Noreturn void die_of_folder(const char *verb, const char *path)
{
	die("cannot %s %s: %s%s", verb, path, strerror(errno),
	    errno == EACCES ? "; run this as root" : "");
}

void make_folder_of(const char *path)
{
	for (const char *slash = path; *slash && (slash = strchr(slash + 1, '/'));) {
		char *folder = need(strndup(path, slash - path));

		if (mkdir(folder, 0755) && errno != EEXIST)
			die_of_folder("make", folder);
		free(folder);
	}
}

/* On a file, since anyone who may read a folder can lock that. */
void lock_folder(const char *folder)
{
	char *path = text_of("%s/.lock", folder);
	int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

	if (fd < 0 || flock(fd, LOCK_EX))
		die_of_folder("lock", path);
	free(path);
}
