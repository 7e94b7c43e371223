// SPDX-License-Identifier: GPL-2.0
/* Loads ../count_packets.c through liblbm, and prints its map. docs/library.md builds it. */
#include <bpf/bpf.h>
#include <err.h>
#include <fcntl.h>
#include <lbm.h>
#include <stdio.h>
#include <unistd.h>

#include "talkers.h"

static int check(int result)
{
	if (result < 0)
		errx(1, "%s", lbm_error());
	return result;
}

static void print_counts(int map)
{
	struct talker talker;
	__u64 count;

	for (void *last = NULL; !bpf_map_get_next_key(map, last, &talker); last = &talker)
		if (!bpf_map_lookup_elem(map, &talker, &count))
			printf("%04x:%04x %llu\n", talker.vendor, talker.product, count);
}

int main(int argc, char **argv)
{
	struct lbm_object *object;
	struct lbm_kernel *kernel;
	int fd;

	if (argc < 2 || argc > 3)
		errx(2, "usage: talkers count_packets.o [FOLDER-FOR-PINS]");
	fd = open(argv[1], O_RDONLY);
	if (fd < 0)
		err(1, "%s", argv[1]);
	check(lbm_object_open(fd, argv[1], false, &object));
	close(fd);

	/* The filter goes with this process, however that ends. */
	lbm_object_set_transient(object, true);
	check(lbm_kernel_open(&kernel));
	check(lbm_kernel_change(kernel, &object, 1, NULL, 0));
	if (argv[2])
		check(lbm_object_pin(object, argv[2]));

	fputs("Counting. Press Enter to stop.\n", stderr);
	getchar();
	print_counts(check(lbm_object_map_fd(object, "transfers")));

	if (argv[2])
		lbm_object_unpin(object, argv[2]);
	lbm_kernel_close(kernel);
	lbm_object_close(object);
	return 0;
}
