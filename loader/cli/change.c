// SPDX-License-Identifier: GPL-2.0
#include "change.h"

#include <errno.h>
#include <strings.h>
#include <unistd.h>

#include "lbm_uapi.h"
#include "lockout.h"
#include "parser.h"
#include "saved.h"

/* What `lbm confirm` has to finish. The files wait under it, at their own paths. */
#define WAITING LAYER_UNTIL_REBOOT "/unconfirmed"
#define WAITING_LIST WAITING ".json"

static const char confirm_usage[] = "usage: lbm confirm [--undo]\n\n"
				    "Keeps the change that was made with --try.\n\n"
				    "  --undo  take it back now, and not when its time runs out\n";

bool change_option(struct change *change, int option, const char *usage)
{
	unsigned long seconds;
	char *end;

	change->yes |= option == 'y';
	if (option != 'T')
		return option == 'y';
	seconds = strtoul(optarg, &end, 10);
	if (!seconds || seconds > LBM_MAX_ROLLBACK_SECONDS || (*end && strcmp(end, "s") != 0))
		die_of_usage(usage, "--try takes 1 to %d seconds, not \"%s\"",
			     LBM_MAX_ROLLBACK_SECONDS, optarg);
	change->seconds = seconds;
	return true;
}

void change_begin(struct change *change)
{
	check(lbm_kernel_open(&change->kernel), false);
	make_folder_of(WAITING_LIST);
	lock_folder(LAYER_UNTIL_REBOOT);
	check(lbm_kernel_snapshot(change->kernel, &change->before), false);
	lbm_kernel_set_rollback(change->kernel, change->seconds);
	change->later = need(json_array());
}

static bool is_agreed(void)
{
	char answer[16] = "", word[sizeof(answer)] = "";

	fputs("Go on? [y/N] ", stderr);
	return fgets(answer, sizeof(answer), stdin) && sscanf(answer, "%15s", word) == 1 &&
	       (!strcasecmp(word, "y") || !strcasecmp(word, "yes"));
}

void change_check(const struct change *change, struct lbm_object *const *objects, size_t count)
{
	bool can_ask = isatty(STDIN_FILENO) && isatty(STDERR_FILENO);
	struct words losses = {};

	check(lbm_snapshot_check_changeable(change->before), false);
	if (!change->yes)
		losses = lockout_find(change->before, objects, count);
	if (!losses.count)
		return;
	for (size_t i = 0; i < losses.count - !can_ask; i++)
		complain("%s", losses.items[i]);
	if (!can_ask)
		die("%s; nothing has changed. --yes does it anyway, and --try SECONDS undoes it unless confirmed",
		    losses.items[losses.count - 1]);
	if (!is_agreed())
		die("nothing has changed");
	words_free(&losses);
}

void change_add_file(struct change *change, const struct draft *file)
{
	const char *path = change->seconds ? text_of(WAITING "%s", file->path) : file->path;

	if (change->seconds) {
		make_private_folder(WAITING);
		json_array_append_new(change->later, json_string(file->path));
	}
	make_folder_of(path);
	APPEND(change->files, change->file_count, output_prepare(path, file->text, file->size));
}

static void write_files(struct change *change)
{
	for (size_t i = 0; i < change->file_count; i++)
		output_commit(&change->files[i]);
}

/* The generation keeps a list from an expired change from being taken for a later one's. */
static void await_confirmation(const struct change *change)
{
	struct lbm_snapshot *after = take_snapshot();
	json_t *list = need(json_pack("{sI sO}", "generation",
				      (json_int_t)lbm_snapshot_policy(after)->unconfirmed, "files",
				      change->later));

	output_write(WAITING_LIST, need(json_dumps(list, 0)));
	printf("Run `lbm confirm` within %u seconds, or this is undone.\n", change->seconds);
	lbm_snapshot_free(after);
}

void change_end(struct change *change)
{
	write_files(change);
	if (change->seconds)
		await_confirmation(change);
	lbm_snapshot_free(change->before);
	lbm_kernel_close(change->kernel);
}

static void add_waiting_files(struct change *change)
{
	json_t *list = json_load_file(WAITING_LIST, 0, NULL), *path;
	uint64_t generation = json_integer_value(json_object_get(list, "generation"));
	size_t i;

	if (generation != lbm_snapshot_policy(change->before)->unconfirmed)
		return;
	json_array_foreach(json_object_get(list, "files"), i, path) {
		struct draft file = { json_string_value(path) };

		file.text = rules_read_text(text_of(WAITING "%s", file.path), &file.size);
		change_add_file(change, &file);
	}
}

int command_confirm(int argc, char **argv)
{
	bool keep = !take_flag(&argc, argv, "--undo"), is_saved;
	struct change change = {};

	take_no_arguments(argc, argv, confirm_usage);
	change_begin(&change);
	if (keep)
		add_waiting_files(&change);
	check(lbm_kernel_confirm(change.kernel, keep), false);
	is_saved = change.file_count;
	change_end(&change);
	unlink(WAITING_LIST);
	puts(keep ? "The change stays." : "The change is undone.");
	return is_saved ? saved_pass_on() : EXIT_SUCCESS;
}
