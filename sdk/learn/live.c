// SPDX-License-Identifier: GPL-2.0
/* This machine's traffic as a capture. It comes through a pipe, so no payload reaches a disk. */
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "learn.h"
#include "scratch.h"

static volatile GPid monitor;

static void stop_monitor(int signal_number)
{
	if (monitor)
		kill(monitor, SIGINT);
}

/* Returns the capture's path. */
char *live_start(unsigned int seconds)
{
	char *command[] = {
		own_path("bin/lbm"), "monitor", "--all", "--payloads", "-w", "-", NULL
	};
	struct pollfd output = { .events = POLLIN };
	GError *error = NULL;
	GPid started;

	if (!g_spawn_async_with_pipes(NULL, command, NULL, G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL,
				      &started, NULL, &output.fd, NULL, &error))
		die("cannot run `lbm monitor`: %s", error->message);
	monitor = started;
	if (poll(&output, 1, -1) < 0 || !(output.revents & POLLIN))
		die("cannot learn from live traffic, since `lbm monitor` has failed");
	complain("learning for %u s, or until interrupted; plug in the device now, and use it",
		 seconds);
	signal(SIGINT, stop_monitor);
	signal(SIGALRM, stop_monitor);
	alarm(seconds);
	return scratch_path(output.fd);
}

void live_finish(void)
{
	GPid ended = monitor;
	int status;

	monitor = 0;
	signal(SIGINT, SIG_DFL);
	if (waitpid(ended, &status, 0) != ended || status)
		die("`lbm monitor` has failed, so nothing was written");
}
