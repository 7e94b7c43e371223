// SPDX-License-Identifier: GPL-2.0
/* Whether packets reach the filters. */
#include <glob.h>
#include <lbm.h>
#include <string.h>
#include <unistd.h>

#include "doctor.h"

#define PATCHES "/sys/kernel/livepatch/"

/* The functions that LBM redirects. ftrace lets only one of its users do that to each. */
static const char *const redirected[] = { LBM_REDIRECTED };

static bool has_filters(const struct lbm_snapshot *snapshot, const char *subsystem)
{
	const struct lbm_filter_status *filter;

	for (size_t i = 0; (filter = lbm_snapshot_filter(snapshot, i)); i++)
		if (!strcmp(filter->subsystem, subsystem))
			return true;
	return false;
}

static void check_subsystem(struct checkup *checkup, const struct lbm_snapshot *snapshot,
			    const struct lbm_subsystem_status *subsystem)
{
	if (!has_filters(snapshot, subsystem->name))
		note(checkup, WARNING, "run `lbm apply` or `lbm load`",
		     "%s has no filter, so its hooks are not armed", subsystem->name);
	else if (!subsystem->armed)
		note(checkup, UNMET, "`dmesg` names the function; then run `lbm apply`",
		     "%s has filters, but its hooks are not armed", subsystem->name);
	else if (*subsystem->uncovered)
		note(checkup, UNMET, "remove that controller, or blacklist its driver",
		     "no hook covers %s", subsystem->uncovered);
	else
		note(checkup, MET, NULL, "those of %s are armed", subsystem->name);
}

static void check_policy(struct checkup *checkup, const struct lbm_snapshot *snapshot)
{
	const struct lbm_subsystem_status *subsystem;

	if (!lbm_snapshot_policy(snapshot)->enforcing)
		note(checkup, UNMET, "boot without lbm.enforce=0",
		     "enforcement is off, so filters drop nothing");
	for (size_t i = 0; (subsystem = lbm_snapshot_subsystem(snapshot, i)); i++)
		check_subsystem(checkup, snapshot, subsystem);
}

void check_hooks(struct checkup *checkup)
{
	struct lbm_snapshot *snapshot = NULL;
	struct lbm_kernel *kernel = NULL;

	if (*first_line(lines_of_file("/proc/sys/kernel/ftrace_enabled")) == '0')
		note(checkup, UNMET, "run `sysctl kernel.ftrace_enabled=1`",
		     "ftrace is off, so no hook can be armed");
	if (!exists("/dev/lbm"))
		note(checkup, WARNING, "run `lbm apply`", "none is armed, as LBM is not loaded");
	else if (geteuid())
		note(checkup, UNCHECKED, NULL, "only root sees whether they are armed");
	else if (lbm_kernel_open(&kernel) || lbm_kernel_snapshot(kernel, &snapshot))
		note(checkup, UNMET, "after an upgrade, reboot", "%s", lbm_error());
	else
		check_policy(checkup, snapshot);
	lbm_snapshot_free(snapshot);
	lbm_kernel_close(kernel);
}

void check_live_patches(struct checkup *checkup)
{
	for (size_t i = 0; i < ARRAY_SIZE(redirected); i++) {
		glob_t found = {};

		glob(text_of(PATCHES "*/*/%s,*", redirected[i]), 0, NULL, &found);
		for (size_t n = 0; n < found.gl_pathc; n++) {
			const char *name = found.gl_pathv[n] + strlen(PATCHES);
			int size = (int)strcspn(name, "/");

			note(checkup, UNMET,
			     text_of("boot a kernel that has the fix, or write 0 to " PATCHES
				     "%.*s/enabled",
				     size, name),
			     "%.*s has taken %s, which LBM must hook", size, name, redirected[i]);
		}
		globfree(&found);
	}
}
