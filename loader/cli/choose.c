// SPDX-License-Identifier: GPL-2.0
/* `lbm allow` and `lbm block`: a rule at the head of the device policy. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "attached.h"
#include "change.h"
#include "saved.h"

#define FOR_NOW DEVICES_UNTIL_REBOOT "/00-for-now.rules"
#define PERMANENT DEVICES_LASTING "/00-permanent.rules"
/* A choice is on trial until it is seen to have its effect. */
#define CHECK_SECONDS 60

static const char usage[] =
	"usage: lbm allow|block [--permanent] [--yes] [--try SECONDS] DEVICE\n\n"
	"Lets an attached USB device or one of its interfaces be used, or stops that, at\n"
	"once and wherever it is plugged in next. DEVICE is a name from `lbm devices`, such\n"
	"as 1-2 or 1-2:0, or an ID such as 046d:c077.\n\n"
	"  -p, --permanent   keep the rule in " PERMANENT ",\n"
	"                    and not only until reboot in " FOR_NOW "\n" CHANGE_HELP;

struct choice {
	bool allows;
	const struct part *device;
	const struct part *interface; /* or NULL for all */
	bool has_twin; /* so that only its port tells it apart */
};

/* sysfs has the configuration in an interface's name too: 1-2:1.0 is our 1-2:0. */
static char *own_name(const char *given)
{
	const char *colon = strchr(given, ':'), *dot = colon ? strchr(colon, '.') : NULL;

	return dot ? text_of("%.*s:%s", (int)(colon - given), given, dot + 1) :
		     text_of("%s", given);
}

static void find_target(struct choice *choice, const struct attached *attached, const char *given)
{
	const struct part *end = attached->devices + attached->count;
	char *name = own_name(given);

	for (const struct part *device = attached->devices; device < end; device++) {
		bool named = !strcmp(device->name, name) || !strcasecmp(device_id(device), name);

		for (size_t i = 0; i < device->interface_count; i++) {
			if (!strcmp(device->interfaces[i].name, name)) {
				choice->interface = &device->interfaces[i];
				named = true;
			}
		}
		if (named && choice->device)
			die("both %s and %s are %s; name one of those", choice->device->name,
			    device->name, name);
		if (named)
			choice->device = device;
	}
	if (!choice->device)
		die("no device or interface %s is attached; `lbm devices` shows their names",
		    given);
	for (const struct part *device = attached->devices; device < end; device++)
		choice->has_twin |= are_twins(choice->device, device);
	free(name);
}

static bool is_about(const char *line, const struct part *device, bool at_its_port,
		     const struct part *interface)
{
	const char *condition = condition_for(device, at_its_port, interface);

	for (const char *const *verb = (const char *[]){ "allow", "drop", NULL }; *verb; verb++) {
		char *rule = text_of("%s %s;", *verb, condition);
		bool same = !strncmp(line, rule, strlen(rule));

		free(rule);
		if (same)
			return true;
	}
	return false;
}

/* Whether the line is an earlier choice that this one leaves without effect. */
static bool is_overruled(const char *line, const struct choice *choice)
{
	const struct part *device = choice->device;

	for (int at_its_port = choice->has_twin; at_its_port <= 1; at_its_port++) {
		if (is_about(line, device, at_its_port, choice->interface))
			return true;
		for (size_t i = 0; !choice->interface && i < device->interface_count; i++)
			if (is_about(line, device, at_its_port, &device->interfaces[i]))
				return true;
	}
	return false;
}

/* The file less what is overruled, and if @adds with the new rule first. */
static struct draft redraft(const char *path, const struct choice *choice, bool adds)
{
	size_t size = 0;
	char *rest = access(path, F_OK) ? NULL : rules_read_text(path, &size), *text;
	FILE *out;

	if (rest && strlen(rest) != size)
		die("%s is not plain text; save it as UTF-8", path);
	out = need(open_memstream(&text, &size));
	if (adds)
		fprintf(out, "%s %s;  # %s\n", choice->allows ? "allow" : "drop",
			condition_for(choice->device, choice->has_twin, choice->interface),
			device_title(choice->device));
	while (rest && *rest) {
		const char *line = strsep(&rest, "\n");

		if (!is_overruled(line, choice))
			fprintf(out, "%s\n", line);
	}
	fclose(out);
	return (struct draft){ path, text, size };
}

/* Why @part is not as chosen, or NULL. With @ahead, only what no device rule can change. */
static char *obstacle_of(const struct part *part, bool is_interface, bool allows, bool ahead)
{
	struct lbm_ruling_status ruling = { "", "" };

	part_ruling(part, ahead ? DEVICES_FILTER : NULL, &ruling);
	if (!allows && (ahead || !is_interface || part->status.refused))
		return NULL;
	if (!allows)
		return text_of("the rule %s comes first, and allows %s", ruling.reason, part->name);
	if (part->status.unauthorized)
		return text_of("%s is not authorized in sysfs, which is USBGuard's way; "
			       "`lbm import usbguard --help` tells how to take over",
			       part->name);
	if (ruling.refuses || ruling.drops)
		return text_of("the filter %s still %s %s%s%s", ruling.filter,
			       ruling.refuses ? "blocks" : "drops the packets of", part->name,
			       *ruling.reason ? ": " : "", ruling.reason);
	if (part->status.stalled || (part->status.refused && !ahead))
		return text_of("%s is still kept out; `lbm list` and `lbm status` show the drops",
			       part->name);
	return NULL;
}

static char *find_obstacle(const struct attached *attached, const struct choice *choice, bool ahead)
{
	const struct part *device = attached->devices, *end = device + attached->count;
	char *obstacle;

	while (device < end && strcmp(device->name, choice->device->name) != 0)
		device++;
	if (device == end)
		return NULL;
	obstacle = obstacle_of(device, false, choice->allows, ahead);
	for (size_t i = 0; !obstacle && i < device->interface_count; i++)
		if (!choice->interface ||
		    !strcmp(device->interfaces[i].name, choice->interface->name))
			obstacle = obstacle_of(&device->interfaces[i], true, choice->allows, ahead);
	return obstacle;
}

/* NULL if there is none. Another folder's would be replaced by the system's, with no word. */
const struct lbm_filter_status *loaded_policy(const struct change *change)
{
	const struct lbm_filter_status *filter;

	for (size_t i = 0; (filter = lbm_snapshot_filter(change->before, i)); i++) {
		if (filter->transient || strcmp(filter->name, DEVICES_FILTER) != 0)
			continue;
		if (strcmp(filter->source, DEVICES_PACK) != 0 &&
		    !is_same_file(filter->source, DEVICES_LASTING))
			die("the device policy was loaded from %s; edit that, or move its files to " DEVICES_LASTING
			    " and run `lbm load " DEVICES_PACK "`",
			    filter->source);
		break;
	}
	return filter;
}

static bool is_audited(const struct change *change)
{
	const struct lbm_filter_status *loaded = loaded_policy(change);

	return loaded && loaded->audit;
}

void load_policy(const struct change *change, struct draft *drafts, size_t count)
{
	struct filters filters = {};

	filters_add_devices(&filters, device_policy_read(NULL, drafts, count));
	lbm_object_set_audit(*filters.objects, is_audited(change));
	change_check(change, filters.objects, filters.count);
	check(lbm_kernel_change(change->kernel, filters.objects, filters.count, NULL, 0), false);
	filters_close(&filters);
}

/* Or a keyboard that is allowed now could not type the passphrase at the next boot. */
static void save_for_boot(struct change *change, struct draft *permanent)
{
	struct layers layers = device_policy_layers(NULL);
	struct plan plan = saved_read();
	struct draft saved;

	layers.lasting_only = true;
	layers.drafts = (struct drafts){ permanent, 1 };
	if (plan_set_devices(&plan, layers_read(&layers)) && is_audited(change))
		die("the device policy only audits, and this would enforce it from the next boot; "
		    "run `lbm apply` first");
	saved = saved_draft(&plan);
	store_write();
	change_add_file(change, &saved);
}

static void enact(struct change *change, const struct choice *choice, bool permanent)
{
	struct draft drafts[] = { redraft(FOR_NOW, choice, !permanent),
				  redraft(PERMANENT, choice, true) };
	bool enforced = !is_audited(change) && lbm_snapshot_policy(change->before)->enforcing;
	const char *obstacle;
	struct attached after;

	for (int i = permanent; i >= 0; i--)
		change_add_file(change, &drafts[i]);
	if (permanent && saved_exists())
		save_for_boot(change, &drafts[1]);
	lbm_kernel_set_rollback(change->kernel, change->seconds ?: CHECK_SECONDS);
	load_policy(change, drafts, 1 + permanent);
	after = attached_read(change->kernel);
	obstacle = enforced || choice->allows ? find_obstacle(&after, choice, false) : NULL;
	if (obstacle || !change->seconds)
		check(lbm_kernel_confirm(change->kernel, !obstacle), false);
	if (obstacle)
		die("%s; nothing has changed", obstacle);
	printf("%s %s (%s) %s%s.\n", choice->allows ? "Allowed" : "Blocked",
	       (choice->interface ?: choice->device)->name, device_title(choice->device),
	       permanent ? "permanently" : "until reboot",
	       enforced ? "" : ", but the device policy only audits at present");
}

static int choose(int argc, char **argv, bool allows)
{
	static const struct option options[] = {
		CHANGE_LONG_OPTIONS,
		{ "permanent", no_argument, NULL, 'p' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	struct choice choice = { allows };
	struct change change = {};
	struct attached attached;
	bool permanent = false;
	const char *obstacle;
	int option;

	while ((option = getopt_long(argc, argv, CHANGE_SHORT_OPTIONS "hp", options, NULL)) != -1) {
		if (option == 'p')
			permanent = true;
		else if (!change_option(&change, option, usage))
			end_with_usage(usage, option);
	}
	if (argc - optind != 1)
		die_of_usage(usage, "name one device or interface, as `lbm devices` does");

	change_begin(&change);
	attached = attached_read(change.kernel);
	find_target(&choice, &attached, argv[optind]);
	obstacle = find_obstacle(&attached, &choice, true);
	if (obstacle)
		die("%s; nothing has changed", obstacle);
	enact(&change, &choice, permanent);
	change_end(&change);
	return permanent && !change.seconds ? saved_pass_on() : EXIT_SUCCESS;
}

int command_allow(int argc, char **argv)
{
	return choose(argc, argv, true);
}

int command_block(int argc, char **argv)
{
	return choose(argc, argv, false);
}
