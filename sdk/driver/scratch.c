// SPDX-License-Identifier: GPL-2.0
#include "scratch.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tool.h"

int scratch_file(void)
{
	int fd = memfd_create("lbm", 0);

	if (fd < 0)
		die("cannot make a scratch file: %s", strerror(errno));
	return fd;
}

void scratch_write(int fd, const void *bytes, size_t size)
{
	if (pwrite(fd, bytes, size, 0) != (ssize_t)size)
		die("cannot write a scratch file: %s", strerror(errno));
}

int scratch_copy(const void *bytes, size_t size)
{
	int fd = scratch_file();

	scratch_write(fd, bytes, size);
	return fd;
}

char *scratch_path(int fd)
{
	return text_of(SCRATCH_FOLDER "/%d", fd);
}

char *read_all(int fd, size_t *size)
{
	struct stat status;
	char *bytes;

	if (fd < 0 || fstat(fd, &status) || !S_ISREG(status.st_mode))
		return NULL;
	bytes = need(calloc(1, status.st_size + 1));
	if (pread(fd, bytes, status.st_size + 1, 0) != status.st_size) {
		free(bytes);
		return NULL;
	}
	*size = status.st_size;
	return bytes;
}
