// SPDX-License-Identifier: (LGPL-2.1 OR BSD-2-Clause)
/* Getting an object's programs past the verifier, ready for a commit. */
#include <time.h>
#include <unistd.h>

#include "internal.h"

/* The kernel keeps the end of a longer log, which is where the cause is. */
#define VERIFIER_LOG_SIZE (16 << 20)

static int read_layout(struct lbm_layouts *layouts, const char *subsystem,
		       struct lbm_fields *fields)
{
	char path[64];
	struct btf *btf;
	int err;

	snprintf(path, sizeof(path), "/sys/kernel/btf/lbm_%s", subsystem);
	if (access(path, F_OK))
		return lbm_fail(ENODEV, "the module lbm_%s is not loaded; run `modprobe lbm_%s`",
				subsystem, subsystem);
	if (!layouts->vmlinux)
		layouts->vmlinux = btf__load_vmlinux_btf();
	btf = layouts->vmlinux ? btf__parse_raw_split(path, layouts->vmlinux) : NULL;
	err = btf ? lbm_fields_read(btf, subsystem, fields) : -errno;
	btf__free(btf);
	if (err)
		return lbm_fail(-err, "cannot read the fields of lbm_%s from %s: %s", subsystem,
				path, strerror(-err));
	return 0;
}

int lbm_running_layout(struct lbm_layouts *layouts, const char *subsystem,
		       const struct lbm_fields **fields)
{
	size_t i = 0;

	while (i < layouts->count && strcmp(layouts->items[i].subsystem, subsystem) != 0)
		i++;
	if (i == LBM_MAX_SUBSYSTEMS)
		return lbm_fail(E2BIG, "the filters name more than %d subsystems",
				LBM_MAX_SUBSYSTEMS);
	if (i == layouts->count) {
		int err = read_layout(layouts, subsystem, &layouts->items[i].fields);

		if (err)
			return err;
		snprintf(layouts->items[i].subsystem, LBM_SUBSYSTEM_SIZE, "%s", subsystem);
		layouts->count++;
	}
	*fields = &layouts->items[i].fields;
	return 0;
}

void lbm_layouts_free(struct lbm_layouts *layouts)
{
	for (size_t i = 0; i < layouts->count; i++)
		lbm_fields_free(&layouts->items[i].fields);
	btf__free(layouts->vmlinux);
}

static int load_programs(struct lbm_object *object, const struct lbm_usage *usages)
{
	struct bpf_program *program;
	libbpf_print_fn_t previous;
	int err;

	if (object->loaded)
		return lbm_fail(EBUSY, "%s was loaded before; open it again", object->source);
	object->loaded = true;
	object->verifier_log = calloc(1, VERIFIER_LOG_SIZE);
	if (!object->verifier_log)
		return lbm_fail_memory();
	/* Only a program that fails writes to it, and is the last one tried. */
	bpf_object__for_each_program(program, object->bpf)
		bpf_program__set_log_buf(program, object->verifier_log, VERIFIER_LOG_SIZE);

	previous = lbm_capture_libbpf();
	err = bpf_object__load(object->bpf);
	lbm_release_libbpf(previous);
	object->verified = !err;
	return err ? lbm_explain_refusal(object, usages, -err) : 0;
}

void lbm_object_set_preparer(struct lbm_object *object, int (*prepare)(void *data), void *data)
{
	object->prepare = prepare;
	object->prepare_data = data;
}

static int prepare_maps(const struct lbm_object *object)
{
	int err = object->prepare ? object->prepare(object->prepare_data) : 0;

	if (err < 0)
		return lbm_fail(-err, "%s: its maps were not prepared: %s", object->source,
				strerror(-err));
	return 0;
}

static uint64_t ms_since_boot(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000ULL + now.tv_nsec / 1000000;
}

/* Fills an entry for each of the object's filters. */
int lbm_stage(struct lbm_object *object, struct lbm_layouts *layouts,
	      struct lbm_commit_entry *entries)
{
	autofree struct lbm_usage *usages = scoped_calloc(object->filter_count, sizeof(*usages));
	int err = lbm_tables_check(object) ?: lbm_params_complete(object, ms_since_boot());

	if (!usages)
		return lbm_fail_memory();
	for (size_t i = 0; !err && i < object->filter_count; i++) {
		const struct lbm_fields *layout = NULL;

		err = lbm_running_layout(layouts, object->filters[i].subsystem, &layout) ?:
			      lbm_usage_read(object, &object->filters[i], layout, &usages[i]);
	}
	err = err ?: load_programs(object, usages) ?: prepare_maps(object);

	for (size_t i = 0; !err && i < object->filter_count; i++) {
		const struct lbm_filter_record *filter = &object->filters[i];
		struct lbm_filter_label *label = &entries[i].label;

		entries[i].prog_fd = bpf_program__fd(lbm_filter_program(object, filter));
		memcpy(entries[i].reads, usages[i].reads, sizeof(entries[i].reads));
		label->wants = filter->wants;
		label->flags = usages[i].pure ? LBM_FILTER_PURE : 0;
		if (btf__find_by_name(bpf_object__btf(object->bpf), "lbm_print") > 0)
			label->flags |= LBM_FILTER_PRINTS;
		memcpy(label->name, filter->name, sizeof(label->name));
		snprintf(label->source, sizeof(label->source), "%s", object->source);
		lbm_params_describe(object, label->settings, sizeof(label->settings));
	}
	return err;
}
