// SPDX-License-Identifier: GPL-2.0
/* As much of udev as a guest needs. */
#include <err.h>
#include <glob.h>
#include <linux/netlink.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent.h"

#define TICK_MICROSECONDS 50000
#define QUIET_TICKS 8
#define MAX_TICKS 1800

static char *value_of(char *event, size_t size, const char *key)
{
	for (char *line = event; line < event + size; line += strlen(line) + 1)
		if (!strncmp(line, key, strlen(key)))
			return line + strlen(key);
	return NULL;
}

/* Each attempt costs a process, which emulation makes slow. */
static bool is_new(const char *alias)
{
	static char *tried[256];
	size_t i = 0;

	for (; i < sizeof(tried) / sizeof(*tried) && tried[i]; i++)
		if (!strcmp(tried[i], alias))
			return false;
	if (i < sizeof(tried) / sizeof(*tried))
		tried[i] = strdup(alias);
	return true;
}

void load_drivers(void)
{
	struct sockaddr_nl address = { .nl_family = AF_NETLINK, .nl_groups = 1 };
	int events = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_KOBJECT_UEVENT);
	char event[8192];

	if (events < 0 || bind(events, (struct sockaddr *)&address, sizeof(address)))
		err(1, "cannot listen for devices");
	setsockopt(events, SOL_SOCKET, SO_RCVBUFFORCE, &(int){ 1 << 24 }, sizeof(int));
	for (;;) {
		ssize_t size = recv(events, event, sizeof(event) - 1, 0);
		char *alias;
		pid_t child;

		if (size <= 0 || strncmp(event, "add@", strlen("add@")) != 0)
			continue;
		event[size] = '\0';
		alias = value_of(event, size, "MODALIAS=");
		if (alias && is_new(alias) &&
		    !posix_spawnp(&child, "modprobe", NULL, NULL,
				  (char *[]){ "modprobe", "-q", "--", alias, NULL }, environ))
			waitpid(child, NULL, 0);
	}
}

static void read_line(const char *path, char *line, int size)
{
	FILE *file = fopen(path, "re");

	if (!file || !fgets(line, size, file))
		*line = '\0';
	if (file)
		fclose(file);
}

/* A kernel worker's name has a + and its queue's name while it works. */
static bool someone_is_probing(void)
{
	static const char *const signs[] = { "modprobe", "+usb_hub_wq", "+async", "+events_unbound",
					     "+events_freezable" };
	bool probing = false;
	glob_t names = {};

	glob("/proc/[0-9]*/comm", GLOB_NOSORT, NULL, &names);
	for (size_t i = 0; !probing && i < names.gl_pathc; i++) {
		char name[80];

		read_line(names.gl_pathv[i], name, sizeof(name));
		for (size_t sign = 0; sign < sizeof(signs) / sizeof(*signs); sign++)
			probing |= !!strstr(name, signs[sign]);
	}
	globfree(&names);
	return probing;
}

int wait_until_settled(void)
{
	char before[32] = "", now[32];

	for (int tick = 0, quiet = 0; tick < MAX_TICKS; tick++) {
		read_line("/sys/kernel/uevent_seqnum", now, sizeof(now));
		quiet = strcmp(before, now) != 0 || someone_is_probing() ? 0 : quiet + 1;
		if (quiet == QUIET_TICKS)
			return 0;
		memcpy(before, now, sizeof(before));
		usleep(TICK_MICROSECONDS);
	}
	return 1;
}
