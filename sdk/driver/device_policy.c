// SPDX-License-Identifier: GPL-2.0
#include "device_policy.h"

#include <dirent.h>
#include <errno.h>
#include <strings.h>

#include "parser.h"

struct file {
	char *path;
	size_t layer;
	const char *text; /* of a draft */
};

struct files {
	struct file *items;
	size_t count;
};

static bool holds_rules(const char *name)
{
	const char *suffix = strrchr(name, '.');

	return *name != '.' && suffix && !strcasecmp(suffix, ".rules");
}

static void list_folder(struct files *files, const char *path, size_t layer, bool may_be_absent)
{
	DIR *folder = opendir(path);
	const struct dirent *entry;

	if (!folder && errno == ENOENT && may_be_absent)
		return;
	while (folder && (errno = 0, entry = readdir(folder)))
		if (holds_rules(entry->d_name))
			APPEND(files->items, files->count,
			       ((struct file){ text_of("%s/%s", path, entry->d_name), layer }));
	if (errno)
		die("cannot read %s: %s", path, strerror(errno));
	closedir(folder);
}

static int by_name(const void *a, const void *b)
{
	const struct file *left = a, *right = b;

	return strcmp(basename(left->path), basename(right->path)) ?:
		       (left->layer > right->layer) - (left->layer < right->layer);
}

struct ruleset *device_policy_read(const char *folder, const struct draft *drafts, size_t count)
{
	/* Of files with one name the first counts, as in systemd. */
	static const char *const layers[] = { DEVICES_LASTING, DEVICES_UNTIL_REBOOT,
					      "/usr/lib/lbm/devices.d" };
	struct ruleset *rules = rules_of_devices(folder ?: "the device policy");
	struct files files = {};

	for (size_t i = 0; i < count; i++)
		APPEND(files.items, files.count,
		       ((struct file){ need(strdup(drafts[i].path)), 0, drafts[i].text }));
	for (size_t i = 0; i < (folder ? 1 : ARRAY_SIZE(layers)); i++)
		list_folder(&files, folder ?: layers[i], 1 + i, !folder);
	if (folder && !files.count)
		die("%s is a folder with no .rules file, so it is no device policy", folder);
	if (files.count)
		qsort(files.items, files.count, sizeof(*files.items), by_name);

	for (const struct file *file = files.items; file < files.items + files.count; file++) {
		size_t size = file->text ? strlen(file->text) : 0;
		const char *text;

		if (file != files.items && !strcmp(basename(file->path), basename(file[-1].path)))
			continue;
		text = file->text ?: rules_read_text(file->path, &size);
		rules_add_devices(rules, file->path, text, size);
	}
	free(files.items);
	return rules;
}
