// SPDX-License-Identifier: GPL-2.0
/* Output files that appear whole or not at all. One is open at a time. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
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
	if (close(output->fd) || (draft && rename(draft, target)))
		die("cannot write %s: %s", output->path, strerror(errno));
	free(draft);
	free(target);
	draft = target = NULL;
}

void refuse_to_overwrite(const char *output, const char *input)
{
	struct stat out, in;

	if (!stat(output, &out) && !stat(input, &in) && out.st_dev == in.st_dev &&
	    out.st_ino == in.st_ino)
		die("%s is an input too; choose another name for the output", output);
}
