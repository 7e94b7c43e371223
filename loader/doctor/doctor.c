// SPDX-License-Identifier: GPL-2.0
#include "doctor.h"

#include <stdarg.h>
#include <stdlib.h>

#include "../cli/commands.h"

static const char usage[] =
	"usage: lbm doctor [--json]\n\n"
	"Checks what LBM needs of this machine, and names the fix for each need that is\n"
	"not met. It changes nothing, and exits with 1 if a need is unmet.\n";

static const struct check {
	const char *name;
	void (*run)(struct checkup *checkup);
} checks[] = {
	{ "kernel", check_kernel },	    { "modules", check_modules },
	{ "signatures", check_signatures }, { "lockdown", check_lockdown },
	{ "hooks", check_hooks },	    { "live patches", check_live_patches },
	{ "usbguard", check_usbguard },	    { "boot", check_boot },
};

void note(struct checkup *checkup, enum outcome outcome, const char *fix, const char *format, ...)
{
	static const char *const outcomes[] = {
		[MET] = "ok", [UNCHECKED] = "unchecked", [WARNING] = "warning", [UNMET] = "unmet"
	};
	va_list arguments;
	char text[1024];

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	checkup->unmet |= outcome == UNMET;
	json_array_append_new(checkup->findings,
			      need(json_pack("{ss ss so so*}", "check", checkup->check, "outcome",
					     outcomes[outcome], "finding", json_text(text), "fix",
					     fix ? json_text(fix) : NULL)));
}

static void print_findings(const json_t *findings)
{
	const json_t *finding;
	size_t i;

	json_array_foreach(findings, i, finding) {
		printf("%-10s %s: %s\n", text_member(finding, "outcome"),
		       text_member(finding, "check"), text_member(finding, "finding"));
		if (json_object_get(finding, "fix"))
			printf("%-10s fix: %s\n", "", text_member(finding, "fix"));
	}
}

int command_doctor(int argc, char **argv)
{
	bool json = wants_json(argc, argv, 0, usage);
	struct checkup checkup = { .findings = need(json_array()) };

	for (const struct check *check = checks; check < checks + ARRAY_SIZE(checks); check++) {
		size_t before = json_array_size(checkup.findings);

		checkup.check = check->name;
		check->run(&checkup);
		if (json_array_size(checkup.findings) == before)
			note(&checkup, MET, NULL, "nothing in the way");
	}
	if (json)
		print_json(checkup.findings);
	else
		print_findings(checkup.findings);
	return checkup.unmet ? EXIT_FAILURE : EXIT_SUCCESS;
}
