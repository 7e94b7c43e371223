// SPDX-License-Identifier: GPL-2.0
/* The keyboards, disks and network links on USB or Bluetooth that are in use, from sysfs. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <linux/input.h>
#include <mntent.h>
#include <unistd.h>

#include "lockout.h"
#include "parser.h"

char *attribute(const char *folder, const char *name)
{
	char *path = text_of("%s/%s", folder, name), line[1024] = "";
	FILE *file = fopen(path, "re");

	if (file && !fgets(line, sizeof(line), file))
		*line = '\0';
	if (file)
		fclose(file);
	free(path);
	return need(strndup(line, strcspn(line, "\n")));
}

unsigned long attribute_number(const char *folder, const char *name, int base)
{
	char *text = attribute(folder, name), *last = strrchr(text, ' ');
	unsigned long value = strtoul(last ?: text, NULL, base);

	free(text);
	return value;
}

static bool is_within_reach(const char *path)
{
	return strstr(path, "/usb") || strstr(path, "/bluetooth/");
}

/* PCs have a keyboard controller whether or not anything is plugged into it. */
static bool is_portable(void)
{
	static const unsigned char smbios_types[] = { 8, 9, 10, 14, 30, 31, 32 };

	return memchr(smbios_types, (int)attribute_number("/sys/class/dmi/id", "chassis_type", 10),
		      sizeof(smbios_types));
}

/* Returns false for a keyboard that stays whatever is loaded. */
static bool add_keyboard(struct vitals *vitals, char *path)
{
	const unsigned long typing = 1UL << KEY_Q | 1UL << KEY_A | 1UL << KEY_ENTER;
	unsigned long bus = attribute_number(path, "id/bustype", 16);
	struct vital vital = { VITAL_KEYBOARD, .path = path };

	if ((attribute_number(path, "capabilities/key", 16) & typing) != typing ||
	    strstr(path, "/virtual/input/") || (bus == BUS_I8042 && !is_portable()))
		return true;
	if (!is_within_reach(path) && bus != BUS_BLUETOOTH)
		return strstr(path, "/virtual/");
	vital.name = text_of("the last keyboard, %s", attribute(path, "name"));
	vital.address = bus == BUS_BLUETOOTH ? attribute(path, "uniq") : NULL;
	APPEND(vitals->items, vitals->count, vital);
	return true;
}

/* One that is held by something else, such as LVM or swap, may be written too. */
static bool is_mounted_read_only(const char *node)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	bool mounted = false, writable = false;
	const struct mntent *mount;

	while (mounts && (mount = getmntent(mounts))) {
		const char *rest = mount->mnt_fsname + strlen(node);

		if (strncmp(mount->mnt_fsname, node, strlen(node)) != 0 ||
		    rest[strspn(rest, "0123456789")])
			continue;
		mounted = true;
		writable |= !hasmntopt(mount, MNTOPT_RO);
	}
	if (mounts)
		endmntent(mounts);
	return mounted && !writable;
}

/* The kernel refuses an exclusive open while the disk or a partition is mounted, or held. */
static bool add_disk(struct vitals *vitals, char *path)
{
	char *node = text_of("/dev/%s", basename(path));
	bool in_use = false;

	if (is_within_reach(path)) {
		int fd = open(node, O_RDONLY | O_EXCL | O_NONBLOCK | O_CLOEXEC);

		in_use = fd < 0 && errno == EBUSY;
		if (fd >= 0)
			close(fd);
	}
	if (in_use)
		APPEND(vitals->items, vitals->count,
		       ((struct vital){ VITAL_DISK, text_of("the mounted disk %s", node), path,
					.is_written = !attribute_number(path, "ro", 10) &&
						      !is_mounted_read_only(node) }));
	free(node);
	return true;
}

/* A link that is down has no carrier to read. */
static bool add_link(struct vitals *vitals, char *path)
{
	if (is_within_reach(path) && attribute_number(path, "carrier", 10))
		APPEND(vitals->items, vitals->count,
		       ((struct vital){ VITAL_LINK, text_of("the network link %s", basename(path)),
					path }));
	return true;
}

/* If @add returns false, none of its kind is vital. */
static void add_each(struct vitals *vitals, const char *pattern,
		     bool (*add)(struct vitals *vitals, char *path))
{
	size_t before = vitals->count;
	glob_t found = {};

	glob(pattern, 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		char *path = realpath(found.gl_pathv[i], NULL);

		if (path && !add(vitals, path)) {
			vitals->count = before;
			break;
		}
	}
	globfree(&found);
}

struct vitals vitals_find(void)
{
	struct vitals vitals = {};

	add_each(&vitals, "/sys/class/input/input*", add_keyboard);
	add_each(&vitals, "/sys/block/*", add_disk);
	add_each(&vitals, "/sys/class/net/*", add_link);
	return vitals;
}
