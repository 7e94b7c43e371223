// SPDX-License-Identifier: GPL-2.0
#include "monitor.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* Events between two looks at signals and losses. */
#define BATCH 256

static const char usage[] =
	"usage: lbm monitor [--json] [--all] [--payloads] [-w FILE] [-c COUNT]\n\n"
	"Shows each dropped packet and refused binding until it is interrupted, and\n"
	"those that an audit would have stopped.\n\n"
	"  --all       allowed packets too; with -w they go only to the file\n"
	"  --payloads  their bytes too, which may be keystrokes, keys and files\n"
	"  -w FILE     write pcapng for Wireshark and `lbm replay`; - is standard output\n"
	"  -c COUNT    stop after that many events\n";

struct job {
	unsigned int flags;
	bool json;
	const char *path;
	unsigned long long left;
	struct lbm_monitor *monitor;
	struct pcapng file;
	uint64_t lost, lost_in_file;
};

static unsigned long long parse_count(const char *text)
{
	char *end;
	long long count = strtoll(text, &end, 10);

	if (count <= 0 || *end)
		die_of_usage(usage, "-c takes a number from 1 up, not \"%s\"", text);
	return count;
}

static bool writes_to_stdout(const struct job *job)
{
	return job->path && !strcmp(job->path, "-");
}

static struct job parse_options(int argc, char **argv)
{
	static const struct option options[] = {
		{ "json", no_argument, NULL, 'j' },
		{ "all", no_argument, NULL, 'a' },
		{ "payloads", no_argument, NULL, 'p' },
		{ "write", required_argument, NULL, 'w' },
		{ "count", required_argument, NULL, 'c' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	struct job job = { .left = -1 };
	int option;

	while ((option = getopt_long(argc, argv, "w:c:h", options, NULL)) != -1) {
		if (option == 'j')
			job.json = true;
		else if (option == 'a')
			job.flags |= LBM_WITH_ALLOWED;
		else if (option == 'p')
			job.flags |= LBM_WITH_PAYLOADS;
		else if (option == 'w')
			job.path = optarg;
		else if (option == 'c')
			job.left = parse_count(optarg);
		else
			end_with_usage(usage, option);
	}
	if (optind < argc)
		die_of_usage(usage, "unexpected argument %s", argv[optind]);
	if (writes_to_stdout(&job) && job.json)
		die_of_usage(usage, "--json and -w - cannot share standard output");
	if (writes_to_stdout(&job) && isatty(STDOUT_FILENO))
		die_of_usage(usage, "a capture is not for a terminal; give -w a file, or a pipe");
	return job;
}

/* It is written as events come, so that a kill loses none that were shown. */
static FILE *create_private(const char *path)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	struct stat status;

	if (fd < 0 || fstat(fd, &status) || (S_ISREG(status.st_mode) && ftruncate(fd, 0)))
		die("cannot write %s: %s", path, strerror(errno));
	if (S_ISREG(status.st_mode) && (status.st_mode & 0077) && fchmod(fd, 0600))
		complain("others can read %s: %s", path, strerror(errno));
	return need(fdopen(fd, "w"));
}

/* They arrive on the result from now on. */
static int take_signals(void)
{
	sigset_t signals;
	int fd;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	fd = signalfd(-1, &signals, SFD_CLOEXEC);
	if (fd < 0)
		die("cannot wait for signals: %s", strerror(errno));
	return fd;
}

static void record(struct job *job, const struct lbm_event *event)
{
	char *verdict = event_verdict(event);

	pcapng_add(&job->file, event,
		   event->type == LBM_EVENT_MADE_UP ? "made up from what the kernel knows" :
						      verdict,
		   job->lost - job->lost_in_file);
	job->lost_in_file = job->lost;
	free(verdict);
}

static void handle(struct job *job, const struct lbm_event *event)
{
	if (job->path)
		record(job, event);
	if (event->type == LBM_EVENT_MADE_UP)
		return;
	job->left--;
	if (!job->path || (event->type != LBM_EVENT_ALLOWED && !writes_to_stdout(job)))
		print_event(event, job->json, job->flags & LBM_WITH_PAYLOADS);
}

static void flush(const struct job *job)
{
	if (job->path && (fflush(job->file.out) || ferror(job->file.out)))
		die("cannot write %s: %s", job->path, strerror(errno));
	if (finish_output(EXIT_SUCCESS))
		exit(EXIT_FAILURE);
}

/* Of events up to the time @until. Returns whether more of those may be waiting. */
static bool handle_batch(struct job *job, uint64_t until)
{
	const struct lbm_event *event;
	int count = 0;
	uint64_t lost;

	for (; count < BATCH && job->left; count++) {
		int err = lbm_monitor_next(job->monitor, &event);

		if (err == -EAGAIN)
			break;
		check(err, false);
		if (event->time > until)
			break;
		handle(job, event);
	}
	check(lbm_monitor_lost(job->monitor, &lost), false);
	if (lost > job->lost)
		print_loss(lost - job->lost, job->json);
	job->lost = lost;
	flush(job);
	return count == BATCH;
}

static uint64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_REALTIME, &time);
	return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

/* Until a signal, the count, or the end of a pipe's reader. */
static void follow(struct job *job, int signals)
{
	enum { EVENTS, SIGNALS, OUTPUT };
	struct pollfd waits[] = {
		[EVENTS] = { lbm_monitor_fd(job->monitor), POLLIN },
		[SIGNALS] = { signals, POLLIN },
		[OUTPUT] = { fileno(job->path ? job->file.out : stdout) },
	};
	bool more = false;
	uint64_t end;

	while (job->left && !waits[SIGNALS].revents) {
		if (poll(waits, ARRAY_SIZE(waits), more ? 0 : -1) < 0)
			die("cannot wait for events: %s", strerror(errno));
		if (waits[OUTPUT].revents)
			return;
		more = handle_batch(job, UINT64_MAX);
	}
	for (end = now(); more;)
		more = handle_batch(job, end);
}

int command_monitor(int argc, char **argv)
{
	struct job job = parse_options(argc, argv);
	struct lbm_kernel *kernel;
	int signals;

	check(lbm_kernel_open(&kernel), false);
	check(lbm_monitor_open(kernel, job.flags, &job.monitor), false);
	lbm_kernel_close(kernel);
	if (job.path) {
		job.file.out = writes_to_stdout(&job) ? stdout : create_private(job.path);
		pcapng_begin(&job.file);
		flush(&job);
	}
	signals = take_signals();
	/* Wireshark shows whatever an extcap says as an error. */
	if (!writes_to_stdout(&job))
		complain("monitoring; Ctrl-C stops");
	follow(&job, signals);
	lbm_monitor_close(job.monitor);
	free(job.file.link_types);
	return EXIT_SUCCESS;
}
