// SPDX-License-Identifier: GPL-2.0
/* What a stopped USBGuard leaves in sysfs: no new device is authorized, nor one that it blocked. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tool.h"
#include "usbguard.h"

#define DEVICES "/sys/bus/usb/devices/"

/* Calls @visit with each file that matches, and the start of its text. An interface's are the policy's. */
static void for_each_file(const char *pattern, void (*visit)(const char *path, const char *text))
{
	glob_t found;

	if (glob(pattern, 0, NULL, &found))
		return;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		bool of_interface = strchr(found.gl_pathv[i], ':');
		int fd = of_interface ? -1 : open(found.gl_pathv[i], O_RDONLY | O_CLOEXEC);
		char text[64] = "";

		if (fd < 0)
			continue;
		if (read(fd, text, sizeof(text) - 1) > 0)
			visit(found.gl_pathv[i], text);
		close(fd);
	}
	globfree(&found);
}

static long daemon_found;

static void note_daemon(const char *path, const char *status)
{
	if (strstr(status, " (usbguard-daemon) ") && !strstr(status, ") Z "))
		daemon_found = strtol(status, NULL, 10);
}

long guard_daemon(void)
{
	daemon_found = 0;
	for_each_file("/proc/[0-9]*/stat", note_daemon);
	return daemon_found;
}

void guard_require_stopped(void)
{
	long process = guard_daemon();

	if (process)
		die("usbguard-daemon still runs, as process %ld; stop it first", process);
}

/* A device may be unplugged meanwhile. */
static void switch_on(const char *path, const char *text)
{
	int fd;

	if (*text == '1')
		return;
	fd = open(path, O_WRONLY | O_CLOEXEC);
	if ((fd < 0 || write(fd, "1", 1) < 0) && errno != ENOENT && errno != ENODEV)
		complain("cannot write %s: %s", path, strerror(errno));
	if (fd >= 0)
		close(fd);
}

static void require_on(const char *path, const char *text)
{
	if (*text != '1')
		die("%s is still not 1, so the take-over is not complete", path);
}

static void mention_root_hub(const char *path, const char *text)
{
	if (*text != '1')
		complain(
			"warning: %s stays 0, as no rule judges a root hub; write 1 there to use it",
			path);
}

/* The defaults go first, since a hub that is let in brings new devices. */
void guard_authorize_all(void)
{
	static const char *const switches[] = { DEVICES "usb*/authorized_default",
						DEVICES "[0-9]*/authorized" };

	for (size_t i = 0; i < ARRAY_SIZE(switches); i++)
		for_each_file(switches[i], switch_on);
	for (size_t i = 0; i < ARRAY_SIZE(switches); i++)
		for_each_file(switches[i], require_on);
	for_each_file(DEVICES "usb*/authorized", mention_root_hub);
}
