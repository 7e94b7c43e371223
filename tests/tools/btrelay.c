// SPDX-License-Identifier: GPL-2.0
/*
 * usage: btrelay vhci | hci INDEX CHANNEL | l2cap PSM ADDRESS-TYPE
 *
 * Carries packets between standard input and output, where each has a 16-bit
 * length in front, and a virtual controller, an HCI socket, or the first peer to
 * connect to a PSM. An empty packet on the output means ready, and for l2cap a
 * second one that the peer has come.
 */
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { PROTOCOL_L2CAP, PROTOCOL_HCI };
enum { CHANNEL_RAW, HCI_FILTER = 2 };

static void say(const void *packet, uint16_t size)
{
	if (fwrite(&size, sizeof(size), 1, stdout) != 1 ||
	    fwrite(packet, 1, size, stdout) != size || fflush(stdout))
		err(1, "output");
}

static int bound(int type, int protocol, const void *address, socklen_t size)
{
	int fd = socket(AF_BLUETOOTH, type, protocol);

	if (fd < 0 || bind(fd, address, size))
		err(1, "bind");
	return fd;
}

static int open_hci(uint16_t index, uint16_t channel)
{
	const uint16_t address[] = { AF_BLUETOOTH, index, channel };
	const uint32_t all_events[] = { 1 << 4, ~0U, ~0U, 0 };
	int fd = bound(SOCK_RAW, PROTOCOL_HCI, address, sizeof(address));

	if (channel == CHANNEL_RAW && setsockopt(fd, 0, HCI_FILTER, all_events, sizeof(all_events)))
		err(1, "filter");
	return fd;
}

static int accept_l2cap(uint16_t psm, uint16_t address_type)
{
	const uint16_t address[] = { AF_BLUETOOTH, psm, 0, 0, 0, 0, address_type };
	int fd = bound(SOCK_SEQPACKET, PROTOCOL_L2CAP, address, sizeof(address));

	if (listen(fd, 1))
		err(1, "listen");
	say("", 0);
	return accept(fd, NULL, NULL);
}

static int open_end(int argc, char **argv)
{
	if (argc == 2)
		return open("/dev/vhci", O_RDWR);
	if (argc != 4)
		errx(2, "wrong arguments");
	return (strcmp(argv[1], "hci") ? accept_l2cap : open_hci)(strtol(argv[2], NULL, 0),
								  strtol(argv[3], NULL, 0));
}

int main(int argc, char **argv)
{
	struct pollfd fds[] = { { STDIN_FILENO, POLLIN }, { open_end(argc, argv), POLLIN } };
	static char packet[UINT16_MAX];
	ssize_t got;
	uint16_t size;

	if (fds[1].fd < 0)
		err(1, "%s", argv[1]);
	setvbuf(stdin, NULL, _IONBF, 0);
	say("", 0);
	while (poll(fds, 2, -1) > 0) {
		if (fds[0].revents) {
			if (fread(&size, sizeof(size), 1, stdin) != 1 ||
			    fread(packet, 1, size, stdin) != size)
				return 0;
			if (write(fds[1].fd, packet, size) < 0)
				warn("write");
		}
		if (fds[1].revents) {
			got = read(fds[1].fd, packet, sizeof(packet));
			if (got <= 0)
				return 0;
			say(packet, got);
		}
	}
	return 1;
}
