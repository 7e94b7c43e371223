// SPDX-License-Identifier: GPL-2.0
/*
 * The guest's first process. It runs commands for the host, each on a channel
 * of one virtio port. lbm_vm/channel.py is the other end.
 */
#include "agent.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utmp.h>

#define CHANNELS 64
#define MAX_MESSAGE (1 << 20)

/* The host sends INPUT only after the last one's TAKEN, and an empty one at the end. */
enum type {
	READY,
	START_PIPES,
	START_SOCKET,
	START_TERMINAL,
	INPUT,
	TAKEN,
	HANG_UP,
	OUTPUT,
	ERRORS,
	EXIT
};

struct header {
	uint32_t channel;
	uint32_t type;
	uint32_t size;
};

struct channel {
	enum type mode;
	bool open;
	pid_t child; /* 0 once it has ended */
	int status;
	int input, output, errors;
	char *pending;
	size_t pending_size, pending_done;
};

static struct channel channels[CHANNELS];
static FILE *to_host;
static int port;

static void send_message(const struct channel *channel, enum type type, const void *data,
			 size_t size)
{
	struct header header = { channel - channels, type, size };

	if (fwrite(&header, sizeof(header), 1, to_host) != 1 ||
	    fwrite(data, 1, size, to_host) != size || fflush(to_host))
		err(1, "cannot write to the host");
}

static void receive(void *to, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t got = read(port, (char *)to + done, size - done);

		if (got <= 0)
			errx(1, "the host has gone");
		done += got;
	}
}

static void close_stream(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

/* @words is the folder and then the arguments, each ended by a NUL. */
static _Noreturn void execute(char *words, size_t size)
{
	char **arguments = calloc(size + 1, sizeof(*arguments));
	size_t count = 0;
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	for (char *word = words; arguments && word < words + size; word += strlen(word) + 1)
		arguments[count++] = word;
	if (count < 2 || chdir(words))
		err(126, "cannot enter %s in the guest", words);
	execvp(arguments[1], arguments + 1);
	err(127, "%s", arguments[1]);
}

static void start(struct channel *channel, enum type mode, char *words, size_t size)
{
	int in[2], out[2], errors[2] = { -1, -1 };
	bool failed;

	if (mode == START_PIPES)
		failed = pipe2(in, O_CLOEXEC) || pipe2(out, O_CLOEXEC) || pipe2(errors, O_CLOEXEC);
	else if (mode == START_SOCKET)
		failed = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, out) ||
			 pipe2(errors, O_CLOEXEC);
	else
		failed = openpty(&out[0], &out[1], NULL, NULL, NULL) ||
			 fcntl(out[0], F_SETFD, FD_CLOEXEC);
	if (failed)
		err(1, "cannot make a command's streams");
	if (mode != START_PIPES) {
		in[0] = fcntl(out[1], F_DUPFD_CLOEXEC, 0);
		in[1] = fcntl(out[0], F_DUPFD_CLOEXEC, 0);
	}

	*channel = (struct channel){ mode, true, fork(), 0, in[1], out[0], errors[0] };
	if (channel->child < 0)
		err(1, "cannot start a command");
	if (!channel->child) {
		if (mode == START_TERMINAL)
			login_tty(out[1]);
		else if (setsid() < 0 || dup2(in[0], 0) < 0 || dup2(out[1], 1) < 0 ||
			 dup2(errors[1], 2) < 0)
			_exit(126);
		execute(words, size);
	}
	close_stream(&in[0]);
	close_stream(&out[1]);
	close_stream(&errors[1]);
	fcntl(channel->input, F_SETFL, O_NONBLOCK);
	fcntl(channel->output, F_SETFL, O_NONBLOCK);
	fcntl(channel->errors, F_SETFL, O_NONBLOCK);
}

static void feed(struct channel *channel)
{
	ssize_t written = write(channel->input, channel->pending + channel->pending_done,
				channel->pending_size - channel->pending_done);

	if (written < 0 && errno == EAGAIN)
		return;
	if (written >= 0 && (channel->pending_done += written) < channel->pending_size)
		return;
	free(channel->pending);
	channel->pending = NULL;
	send_message(channel, TAKEN, "", 0);
}

/* False when there is nothing more to pass on for now. */
static bool forward(const struct channel *channel, int *fd, enum type type)
{
	static char buffer[1 << 15];
	ssize_t size = read(*fd, buffer, sizeof(buffer));

	if (size > 0)
		send_message(channel, type, buffer, size);
	else if (!size || errno != EAGAIN)
		close_stream(fd);
	return size > 0;
}

static void close_streams(struct channel *channel)
{
	close_stream(&channel->input);
	close_stream(&channel->output);
	close_stream(&channel->errors);
}

/* A socket outlives its command, which has handed it to the kernel. */
static void finish_if_done(struct channel *channel)
{
	if (!channel->open || channel->child ||
	    (channel->mode == START_SOCKET && channel->output >= 0))
		return;
	/* A pipe holds two reads' worth; more would come from a job left in the background. */
	for (int i = 0; i < 16; i++)
		if (forward(channel, &channel->output, OUTPUT) +
			    forward(channel, &channel->errors, ERRORS) ==
		    0)
			break;
	close_streams(channel);
	free(channel->pending);
	channel->pending = NULL;
	channel->open = false;
	send_message(channel, EXIT, &channel->status, sizeof(channel->status));
}

static void serve_host(void)
{
	struct channel *channel;
	struct header header;
	char *data;

	receive(&header, sizeof(header));
	if (header.channel >= CHANNELS || header.size > MAX_MESSAGE ||
	    !(data = calloc(1, header.size + 1)))
		errx(1, "cannot take a message from the host");
	receive(data, header.size);
	channel = &channels[header.channel];

	if (header.type >= START_PIPES && header.type <= START_TERMINAL) {
		start(channel, header.type, data, header.size);
	} else if (channel->open && header.type == HANG_UP) {
		if (channel->child)
			kill(-channel->child, SIGKILL);
		close_streams(channel);
	} else if (channel->open && !header.size) {
		close_stream(&channel->input);
	} else if (channel->open) {
		channel->pending = data;
		channel->pending_size = header.size;
		channel->pending_done = 0;
		feed(channel);
		return;
	}
	free(data);
}

static void reap(int signals)
{
	struct signalfd_siginfo info;
	pid_t child;
	int status;

	if (read(signals, &info, sizeof(info)) < 0)
		return;
	while ((child = waitpid(-1, &status, WNOHANG)) > 0) {
		for (struct channel *channel = channels; channel < channels + CHANNELS; channel++) {
			if (channel->child != child)
				continue;
			channel->child = 0;
			channel->status = WIFEXITED(status) ? WEXITSTATUS(status) :
							      128 + WTERMSIG(status);
		}
	}
}

static void serve_once(int signals)
{
	struct pollfd fds[2 + 3 * CHANNELS] = { { port, POLLIN }, { signals, POLLIN } };
	struct channel *watched[CHANNELS];
	size_t count = 0;

	for (struct channel *channel = channels; channel < channels + CHANNELS; channel++) {
		if (!channel->open)
			continue;
		fds[2 + 3 * count] = (struct pollfd){ channel->output, POLLIN };
		fds[3 + 3 * count] = (struct pollfd){ channel->errors, POLLIN };
		fds[4 + 3 * count] =
			(struct pollfd){ channel->pending ? channel->input : -1, POLLOUT };
		watched[count++] = channel;
	}
	poll(fds, 2 + 3 * count, -1);
	for (size_t i = 0; i < count; i++) {
		if (fds[2 + 3 * i].revents)
			forward(watched[i], &watched[i]->output, OUTPUT);
		if (fds[3 + 3 * i].revents)
			forward(watched[i], &watched[i]->errors, ERRORS);
		if (fds[4 + 3 * i].revents)
			feed(watched[i]);
	}
	if (fds[1].revents)
		reap(signals);
	if (fds[0].revents)
		serve_host();
	for (size_t i = 0; i < count; i++)
		finish_if_done(watched[i]);
}

int main(int argc, char **argv)
{
	sigset_t blocked;
	int signals;

	if (argc != 2)
		errx(2, "`lbm vm` runs this in its guest");
	if (!strcmp(argv[1], "settle"))
		return wait_until_settled();
	if (!fork())
		load_drivers();

	sigemptyset(&blocked);
	sigaddset(&blocked, SIGCHLD);
	sigaddset(&blocked, SIGPIPE);
	sigprocmask(SIG_BLOCK, &blocked, NULL);
	signals = signalfd(-1, &blocked, SFD_CLOEXEC);
	port = open(argv[1], O_RDWR | O_CLOEXEC);
	if (signals < 0 || port < 0 || !(to_host = fdopen(port, "w")))
		err(1, "%s", argv[1]);
	setvbuf(to_host, NULL, _IOFBF, 1 << 16);
	send_message(channels, READY, "", 0);
	for (;;)
		serve_once(signals);
}
