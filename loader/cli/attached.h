/* SPDX-License-Identifier: GPL-2.0 */
/* The attached USB devices, for the commands of the device policy. Kept until the program ends. */
#ifndef LBM_ATTACHED_H
#define LBM_ATTACHED_H

#include "commands.h"

/* A device, or an interface. */
struct part {
	const struct lbm_parts *all;
	size_t index;
	char *name; /* 1-2, or 1-2:0 */
	struct lbm_part_status status;
	struct part *interfaces;
	size_t interface_count;
};

struct attached {
	struct part *devices; /* each after its hub */
	size_t count;
};

struct attached attached_read(struct lbm_kernel *kernel);

const char *part_text(const struct part *part, const char *field);
/* Of a field that is one number, or a list. */
uint32_t part_number(const struct part *part, const char *field, size_t index);
/* The first objection from a filter other than @ignored, or else an allowance; false if none. */
bool part_ruling(const struct part *part, const char *ignored, struct lbm_ruling_status *ruling);

/* Such as 0627:0001 QEMU USB Keyboard, and safe for a terminal or a comment. */
char *device_title(const struct part *device);
char *device_id(const struct part *device);
const char *interface_class_name(const struct part *interface);

/* A condition for this device, and any just like it unless @at_its_port; @interface may be NULL. */
char *condition_for(const struct part *device, bool at_its_port, const struct part *interface);
bool are_twins(const struct part *device, const struct part *other);

#endif
