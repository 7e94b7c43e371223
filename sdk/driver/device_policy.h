/* SPDX-License-Identifier: GPL-2.0 */
/* The files of the device policy, which form one list of rules in the order of their names. */
#ifndef LBM_DEVICE_POLICY_H
#define LBM_DEVICE_POLICY_H

#include "layers.h"
#include "rules.h"

#define DEVICES_PACK "usb/devices"
#define DEVICES_FILTER "usb_devices"
#define DEVICES_LASTING LAYER_LASTING "/devices.d"
#define DEVICES_UNTIL_REBOOT LAYER_UNTIL_REBOOT "/devices.d"

/* @folder is NULL for the system's. */
struct layers device_policy_layers(const char *folder);
struct ruleset *device_policy_parse(const char *folder, struct drafts files);

/* With @drafts in place of their files. */
struct ruleset *device_policy_read(const char *folder, struct draft *drafts, size_t count);

#endif
