// SPDX-License-Identifier: GPL-2.0
#include "device_policy.h"

struct layers device_policy_layers(const char *folder)
{
	static const char *const suffixes[] = { ".rules", NULL };

	return (struct layers){ folder ?: "devices.d", folder, suffixes };
}

struct ruleset *device_policy_parse(const char *folder, struct drafts files)
{
	struct ruleset *rules = rules_of_devices(folder ?: "the device policy");

	for (const struct draft *file = files.items; file < files.items + files.count; file++)
		rules_add_devices(rules, file->path, file->text, file->size);
	return rules;
}

struct ruleset *device_policy_read(const char *folder, struct draft *drafts, size_t count)
{
	struct layers layers = device_policy_layers(folder);

	layers.drafts = (struct drafts){ drafts, count };
	return device_policy_parse(folder, layers_read(&layers));
}
