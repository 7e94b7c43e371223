// SPDX-License-Identifier: (LGPL-2.1 OR BSD-2-Clause)
/* Reading the attached devices, and the filters' rulings on them. */
#include <sys/ioctl.h>

#include "internal.h"

struct lbm_parts {
	struct lbm_part_report *reports;
	size_t count;
	struct lbm_layouts layouts;
	const struct lbm_fields *layout;
};

static int query(const struct lbm_kernel *kernel, const char *subsystem, struct lbm_parts *parts)
{
	struct lbm_parts_query request = { .count = 64 };

	snprintf(request.subsystem, sizeof(request.subsystem), "%s", subsystem);
	do {
		parts->count = request.count;
		free(parts->reports);
		parts->reports = calloc(parts->count, sizeof(*parts->reports));
		if (!parts->reports)
			return lbm_fail_memory();
		request.parts = (uintptr_t)parts->reports;
		if (ioctl(kernel->fd, LBM_IOC_PARTS, &request))
			return lbm_fail(errno, "cannot list the devices of lbm_%s: %s", subsystem,
					strerror(errno));
	} while (request.count > parts->count);
	parts->count = request.count;
	return 0;
}

int lbm_kernel_parts(struct lbm_kernel *kernel, const char *subsystem, struct lbm_parts **result)
{
	struct lbm_parts *parts = calloc(1, sizeof(*parts));
	int err;

	if (!parts)
		return lbm_fail_memory();
	err = lbm_running_layout(&parts->layouts, subsystem, &parts->layout) ?:
		      query(kernel, subsystem, parts);
	if (err)
		lbm_parts_free(parts);
	else
		*result = parts;
	return err;
}

void lbm_parts_free(struct lbm_parts *parts)
{
	if (!parts)
		return;
	lbm_layouts_free(&parts->layouts);
	free(parts->reports);
	free(parts);
}

bool lbm_parts_status(const struct lbm_parts *parts, size_t index, struct lbm_part_status *status)
{
	if (index >= parts->count)
		return false;
	status->refused = parts->reports[index].flags & LBM_PART_REFUSED;
	status->unauthorized = parts->reports[index].flags & LBM_PART_UNAUTHORIZED;
	status->stalled = parts->reports[index].flags & LBM_PART_STALLED;
	return true;
}

bool lbm_parts_ruling(const struct lbm_parts *parts, size_t part, size_t index,
		      struct lbm_ruling_status *status)
{
	const struct lbm_ruling *ruling;

	if (part >= parts->count || index >= parts->reports[part].rulings.count)
		return false;
	ruling = &parts->reports[part].rulings.items[index];
	*status = (struct lbm_ruling_status){ ruling->filter, ruling->reason,
					      ruling->type == LBM_RULING_REFUSES,
					      ruling->type == LBM_RULING_DROPS };
	return true;
}

const void *lbm_parts_context(const struct lbm_parts *parts, size_t index)
{
	return index < parts->count ? parts->reports[index].context : NULL;
}

const void *lbm_parts_field(const struct lbm_parts *parts, size_t index, const char *name,
			    size_t *size)
{
	const struct lbm_field *field = lbm_fields_find(parts->layout, name);

	if (!field || index >= parts->count)
		return NULL;
	*size = field->size;
	return parts->reports[index].context + field->offset;
}
