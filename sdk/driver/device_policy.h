/* SPDX-License-Identifier: GPL-2.0 */
/* The files of the device policy, which form one list of rules in the order of their names. */
#ifndef LBM_DEVICE_POLICY_H
#define LBM_DEVICE_POLICY_H

#include "rules.h"

#define DEVICES_PACK "usb/devices"
#define DEVICES_FILTER "usb_devices"
#define DEVICES_LASTING "/etc/lbm/devices.d"
#define DEVICES_UNTIL_REBOOT "/run/lbm/devices.d"

/* A file as it is about to be written. */
struct draft {
	const char *path;
	const char *text;
};

/* Reads @folder, or the system's if that is NULL, with @drafts in place of their files. */
struct ruleset *device_policy_read(const char *folder, const struct draft *drafts, size_t count);

#endif
