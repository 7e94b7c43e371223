// SPDX-License-Identifier: GPL-2.0
/* What the rest of the system does beside LBM, and for it. */
#include <string.h>
#include <unistd.h>

#include "doctor.h"
#include "usbguard.h"

void check_usbguard(struct checkup *checkup)
{
	if (guard_daemon())
		note(checkup, UNMET, "switch over as `lbm import --help` shows, or stop it",
		     "usbguard-daemon runs beside LBM, and keeps out devices that LBM allows");
}

/* The boot scripts know what they need, and print each lack with its fix after a tab. */
void check_boot(struct checkup *checkup)
{
	struct words lines;

	if (geteuid()) {
		note(checkup, UNCHECKED, NULL, "only root sees the saved policy");
		return;
	}
	lines = lines_of_command((const char *[]){ own_path("libexec/lbm-boot"), "check", NULL });
	if (!lines.count)
		note(checkup, UNCHECKED, NULL, "`lbm boot status` fails");
	for (size_t i = 0; i < lines.count; i++) {
		char *fix = (char *)lines.items[i];
		const char *kind = strsep(&fix, "\t"), *text = strsep(&fix, "\t");

		note(checkup,
		     !fix		     ? MET :
		     strcmp(kind, "warning") ? UNMET :
					       WARNING,
		     fix, "%s", text ?: kind);
	}
	words_free(&lines);
}
