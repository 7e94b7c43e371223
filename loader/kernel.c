// SPDX-License-Identifier: (LGPL-2.1 OR BSD-2-Clause)
/* Opening /dev/lbm, and changing the policy through it. */
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "internal.h"

struct change {
	struct lbm_object *const *load;
	size_t load_count;
	const char *const *unload;
	size_t unload_count;
	struct lbm_commit_entry *staged;
	size_t staged_count;
};

static int explain_open(int code)
{
	if (code == EACCES || code == EPERM)
		return lbm_fail(EPERM, "managing filters needs root; run this with sudo");
	if (code == ENOENT || code == ENODEV || code == ENXIO)
		return lbm_fail(ENODEV,
				"the lbm module is not loaded; run `modprobe lbm_usb`%s, "
				"or try the filter in a guest with `lbm vm`",
				geteuid() ? " as root" : "");
	return lbm_fail(code, "cannot use /dev/lbm: %s", strerror(code));
}

int lbm_kernel_open(struct lbm_kernel **result)
{
	struct lbm_kernel *kernel = malloc(sizeof(*kernel));
	int version, err = 0;

	if (!kernel)
		return lbm_fail_memory();
	kernel->fd = open("/dev/lbm", O_RDWR | O_CLOEXEC);
	version = kernel->fd < 0 ? -1 : ioctl(kernel->fd, LBM_IOC_VERSION);
	if (version < 0)
		err = explain_open(errno);
	else if (version != LBM_UAPI_VERSION)
		err = lbm_fail(EPROTO,
			       "the loaded lbm module speaks version %d, and this program %d; "
			       "load the modules that came with it",
			       version, LBM_UAPI_VERSION);
	if (err)
		lbm_kernel_close(kernel);
	else
		*result = kernel;
	return err;
}

void lbm_kernel_close(struct lbm_kernel *kernel)
{
	if (kernel && kernel->fd >= 0)
		close(kernel->fd);
	free(kernel);
}

static bool is_called(const struct lbm_filter_label *label, const char *name)
{
	return !strcmp(label->name, name) || !strcmp(label->source, name);
}

static bool survives(const struct lbm_filter_label *label, const struct change *change)
{
	for (size_t i = 0; i < change->unload_count; i++)
		if (is_called(label, change->unload[i]))
			return false;
	for (size_t i = 0; i < change->load_count; i++) {
		const struct lbm_object *object = change->load[i];

		if (lbm_object_has_filter(object, label->name) ||
		    (object->replaces_source && !strcmp(object->source, label->source)))
			return false;
	}
	return true;
}

static int check_loaded(const struct lbm_snapshot *snapshot, const char *name)
{
	for (size_t i = 0; i < snapshot->query.filter_count; i++)
		if (is_called(&snapshot->reports[i].label, name))
			return 0;
	return lbm_fail(ENOENT, "no filter named %s is loaded; `lbm list` shows what is", name);
}

static int check_native_stays(const struct lbm_filter_label *label, const struct change *change)
{
	for (size_t i = 0; i < change->unload_count; i++)
		if (is_called(label, change->unload[i]))
			return lbm_fail(EBUSY,
					"%s is a native filter; remove its module with `rmmod %s`",
					label->name, label->source);
	for (size_t i = 0; i < change->load_count; i++)
		if (lbm_object_has_filter(change->load[i], label->name))
			return lbm_fail(
				EBUSY,
				"a native filter is named %s; rename yours, or run `rmmod %s`",
				label->name, label->source);
	return 0;
}

static int explain_commit(int code)
{
	if (lbm_describe_refusal(code))
		return lbm_fail(EACCES, "the kernel refused one of the filters: %s",
				lbm_describe_refusal(code));
	switch (code) {
	case E2BIG:
		return lbm_fail(code,
				"a policy holds at most %d filters; unload some, or merge them",
				LBM_MAX_FILTERS);
	case ENXIO:
		return lbm_fail(code, "a kernel function cannot be hooked, perhaps because a live "
				      "patch has it; `dmesg` names it");
	case EINVAL:
		return lbm_fail(code, "a filter wants a kind of packet, or LBM_CHANGES, that its "
				      "subsystem lacks; check the last argument of LBM_FILTER");
	default:
		return lbm_fail(code, "the kernel did not take the change: %s", strerror(code));
	}
}

static int commit(const struct lbm_kernel *kernel, const struct lbm_snapshot *snapshot,
		  const struct change *change)
{
	size_t loaded = snapshot->query.filter_count;
	autofree struct lbm_commit_entry *entries =
		scoped_calloc(loaded + change->staged_count + 1, sizeof(*entries));
	struct lbm_commit request = { snapshot->query.generation, (uintptr_t)entries };

	if (!entries)
		return lbm_fail_memory();
	for (size_t i = 0; i < change->unload_count; i++)
		if (check_loaded(snapshot, change->unload[i]))
			return -ENOENT;
	for (size_t i = 0; i < loaded; i++) {
		const struct lbm_filter_report *report = &snapshot->reports[i];
		bool native = report->label.flags & LBM_FILTER_NATIVE;

		if (native && check_native_stays(&report->label, change))
			return -EBUSY;
		if (!native && survives(&report->label, change))
			entries[request.count++].keep = report->id;
	}
	for (size_t i = 0; i < change->staged_count; i++)
		entries[request.count++] = change->staged[i];
	return ioctl(kernel->fd, LBM_IOC_COMMIT, &request) ? explain_commit(errno) : 0;
}

static int stage_all(struct change *change)
{
	struct lbm_layouts layouts = {};
	size_t total = 0;
	int err = 0;

	for (size_t i = 0; i < change->load_count; i++)
		total += change->load[i]->filter_count;
	if (total > LBM_MAX_FILTERS)
		return explain_commit(E2BIG);
	change->staged = calloc(total + 1, sizeof(*change->staged));
	if (!change->staged)
		return lbm_fail_memory();
	for (size_t i = 0; !err && i < change->load_count; i++) {
		err = lbm_stage(change->load[i], &layouts, change->staged + change->staged_count);
		change->staged_count += change->load[i]->filter_count;
	}
	lbm_layouts_free(&layouts);
	return err;
}

int lbm_kernel_change(struct lbm_kernel *kernel, struct lbm_object *const *load, size_t load_count,
		      const char *const *unload, size_t unload_count)
{
	struct change change = { load, load_count, unload, unload_count };
	int err;

	lbm_set_error_log(NULL);
	err = lbm_check_unique_names(load, load_count) ?: stage_all(&change);
	/* A stale commit means that another succeeded, so the retries end. */
	for (bool stale = !err; stale; stale = err == -ESTALE) {
		struct lbm_snapshot *snapshot = NULL;

		err = lbm_kernel_snapshot(kernel, &snapshot) ?: commit(kernel, snapshot, &change);
		lbm_snapshot_free(snapshot);
	}
	free(change.staged);
	return err;
}
