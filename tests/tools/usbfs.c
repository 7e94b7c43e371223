// SPDX-License-Identifier: GPL-2.0
/*
 * usage: usbfs NODE INTERFACE SETTING control|bulk|iso|mapped ENDPOINT
 *
 * One transfer through usbfs. Standard input is its buffer, with the setup
 * packet first for control. Prints the status, the length and the buffer.
 * `iso` uses frames of 16 bytes. `mapped` is a bulk transfer from mapped memory,
 * whose first byte becomes '!' once it has been submitted.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/usbdevice_fs.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#define BUFFER_SIZE (1 << 17)
#define FRAME_SIZE 16
#define MAX_FRAMES 64

static int number(const char *text)
{
	return (int)strtol(text, NULL, 0);
}

static int open_interface(const char *node, int interface, int setting)
{
	struct usbdevfs_disconnect_claim claim = { .interface = interface };
	struct usbdevfs_setinterface choice = { interface, setting };
	int fd = open(node, O_RDWR);

	if (fd < 0 || (interface >= 0 && ioctl(fd, USBDEVFS_DISCONNECT_CLAIM, &claim)) ||
	    (setting > 0 && ioctl(fd, USBDEVFS_SETINTERFACE, &choice)))
		err(1, "%s", node);
	return fd;
}

int main(int argc, char **argv)
{
	static unsigned char plain[BUFFER_SIZE];
	struct usbdevfs_urb *urb, *reaped;
	bool mapped;
	int fd;

	if (argc != 6)
		errx(2, "wrong arguments");
	fd = open_interface(argv[1], number(argv[2]), number(argv[3]));
	mapped = !strcmp(argv[4], "mapped");
	urb = calloc(1, sizeof(*urb) + MAX_FRAMES * sizeof(*urb->iso_frame_desc));
	if (!urb)
		err(1, NULL);
	urb->buffer = mapped ? mmap(NULL, BUFFER_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0) :
			       plain;
	if (urb->buffer == MAP_FAILED)
		err(1, "mmap");
	urb->buffer_length = (int)fread(plain, 1, BUFFER_SIZE, stdin);
	memmove(urb->buffer, plain, urb->buffer_length);
	urb->endpoint = number(argv[5]);
	urb->type = strcmp(argv[4], "control") ? USBDEVFS_URB_TYPE_BULK : USBDEVFS_URB_TYPE_CONTROL;
	if (!strcmp(argv[4], "iso")) {
		urb->type = USBDEVFS_URB_TYPE_ISO;
		urb->flags = USBDEVFS_URB_ISO_ASAP;
		urb->number_of_packets = urb->buffer_length / FRAME_SIZE;
		for (int i = 0; i < urb->number_of_packets && i < MAX_FRAMES; i++)
			urb->iso_frame_desc[i].length = FRAME_SIZE;
	}

	if (ioctl(fd, USBDEVFS_SUBMITURB, urb)) {
		urb->status = -errno;
	} else {
		if (mapped) {
			*(char *)urb->buffer = '!';
			fputs("overwritten\n", stderr);
		}
		if (ioctl(fd, USBDEVFS_REAPURB, &reaped))
			err(1, "reap");
	}
	printf("%d %d ", urb->status, urb->actual_length);
	for (int i = 0; i < urb->buffer_length; i++)
		printf("%02x", ((unsigned char *)urb->buffer)[i]);
	putchar('\n');
	free(urb);
	return 0;
}
