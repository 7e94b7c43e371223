// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "change.h"
#include "device_policy.h"
#include "usbguard.h"

static const char usage[] =
	"usage: lbm import usbguard [--implicit TARGET] [-o FILE] FILE|FOLDER... | --take-over\n\n"
	"Prints rules that decide as USBGuard's do. Name its usbguard-daemon.conf, or its\n"
	"rule files and folders. What has no equivalent is an error.\n\n"
	"  --implicit TARGET  allow, block or reject, for a device that no rule matches;\n"
	"                     by default the daemon's setting, or else block\n"
	"  -o, --output FILE  write the rules there, and make its folder\n"
	"  --take-over        hand the devices that a stopped USBGuard still keeps out,\n"
	"                     and new ones, to the loaded device policy\n\n"
	"To switch with no gap, as root:\n\n"
	"  lbm import usbguard /etc/usbguard/usbguard-daemon.conf \\\n"
	"      -o " DEVICES_LASTING "/90-usbguard.rules\n"
	"  lbm load " DEVICES_PACK "\n"
	"  systemctl stop usbguard\n"
	"  lbm import usbguard --take-over\n";

/* Rules from `lbm allow` or `lbm block` alone let every other device in. */
static bool covers_other_devices(const struct ruleset *rules)
{
	for (size_t i = 0; i < rules->count; i++)
		if (!strcmp(rules->rules[i].name, GUARD_IMPLICIT_RULE))
			return true;
	return rules->default_path;
}

/* The policy is loaded again, since the one in force may be from before the import. */
static int take_over(void)
{
	struct change change = {};

	change_begin(&change);
	if (!loaded_policy(&change) || loaded_policy(&change)->audit ||
	    !lbm_snapshot_policy(change.before)->enforcing)
		die("no device policy is in force, so every device would get in; run `lbm load " DEVICES_PACK
		    "` first");
	if (!covers_other_devices(device_policy_read(NULL, NULL, 0)))
		die("the device policy has no imported rules and no default, so unknown devices would get in; import into " DEVICES_LASTING
		    " first");
	guard_require_stopped();
	load_policy(&change, NULL, 0);
	change_end(&change);
	guard_authorize_all();
	puts("The device policy alone decides now; `lbm devices` shows how.");
	return EXIT_SUCCESS;
}

int command_import(int argc, char **argv)
{
	static const struct option options[] = {
		{ "implicit", required_argument, NULL, 'i' },
		{ "output", required_argument, NULL, 'o' },
		{ "take-over", no_argument, NULL, 't' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	bool has_implicit = false, takes_over = false;
	enum guard_target implicit = GUARD_BLOCK;
	struct guard_policy policy;
	const char *path = NULL;
	int option;

	while ((option = getopt_long(argc, argv, "ho:", options, NULL)) != -1) {
		if (option == 'o')
			path = optarg;
		else if (option == 't')
			takes_over = true;
		else if (option != 'i')
			end_with_usage(usage, option);
		else if (!guard_target_named(optarg, &implicit))
			die_of_usage(usage, "--implicit takes allow, block or reject, not %s",
				     optarg);
		has_implicit |= option == 'i';
	}
	if (optind == argc || strcmp(argv[optind], "usbguard") != 0)
		die_of_usage(usage, "say what to import from; there is only usbguard");
	optind++;
	if (takes_over && (optind < argc || path || has_implicit))
		die_of_usage(usage, "--take-over is a step of its own, and takes nothing else");
	if (takes_over)
		return take_over();
	if (optind == argc)
		die_of_usage(usage,
			     "name USBGuard's files, such as /etc/usbguard/usbguard-daemon.conf");

	policy = guard_import(argv + optind, argc - optind, has_implicit ? &implicit : NULL);
	for (size_t i = 0; path && i < policy.input_count; i++)
		refuse_to_overwrite(path, policy.inputs[i]);
	deliver_policy(path, policy.text);
	return EXIT_SUCCESS;
}
