// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "change.h"

static const char usage[] =
	"usage: lbm lock\n\n"
	"Makes the policy, its hooks and LBM's modules unchangeable until reboot, for\n"
	"root too. No device can be allowed afterwards.\n";

int command_lock(int argc, char **argv)
{
	struct change change = {};

	take_no_arguments(argc, argv, usage);
	change_begin(&change);
	check(lbm_kernel_lock(change.kernel), false);
	change_end(&change);
	puts("The policy is locked until reboot.");
	return EXIT_SUCCESS;
}
