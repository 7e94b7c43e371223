// SPDX-License-Identifier: GPL-2.0
#include <bpf/libbpf.h>
#include <err.h>
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "btfgen.h"

#define MAX_CONTEXTS 32
#define KERNEL_BTF "/sys/kernel/btf/"
#define DOC_TAG "doc:"

static const char usage[] =
	"usage: btfgen [--base VMLINUX] [--meanings OBJECT]... -o FOLDER INPUT...\n\n"
	"Finds each struct __lbm_NAME in the inputs' BTF, and writes lbm/NAME_context.h,\n"
	"lbm/contexts.h, fields.json, notes.json and fields.md. An INPUT is a module (lbm_usb.ko), a\n"
	"loaded module (" KERNEL_BTF "lbm_usb), or any object file with BTF.\n\n"
	"  --base VMLINUX     the kernel that the modules were built for (default: the running one)\n"
	"  --meanings OBJECT  take the fields' meanings from this object, which clang built;\n"
	"                     gcc leaves them out of a module's BTF\n";

struct contexts {
	struct context items[MAX_CONTEXTS];
	size_t count;
};

static bool is_module(const char *path)
{
	const char *suffix = strrchr(path, '.');

	return (suffix && !strcmp(suffix, ".ko")) || !strncmp(path, KERNEL_BTF, strlen(KERNEL_BTF));
}

static struct btf *parse(const char *path, struct btf *base)
{
	struct stat status;
	struct btf *btf;

	if (stat(path, &status))
		err(1, "%s", path);
	btf = btf__parse_split(path, base);
	if (!btf)
		errx(1, "%s has no usable BTF; %s", path,
		     base ? "build it with pahole installed, and give its own kernel as --base" :
			    "is it a module, or an object compiled with -g?");
	return btf;
}

static const char *meaning_of(const struct btf *btf, const struct lbm_field *field)
{
	for (__u32 id = btf__type_cnt(btf) - 1; id > 0; id--) {
		const struct btf_type *tag = btf__type_by_id(btf, id);
		const char *text = btf__name_by_offset(btf, tag->name_off);

		if (btf_is_decl_tag(tag) && tag->type == field->parent &&
		    btf_decl_tag(tag)->component_idx == (int)field->member &&
		    !strncmp(text, DOC_TAG, strlen(DOC_TAG)))
			return text + strlen(DOC_TAG);
	}
	return "";
}

static void add_context(struct contexts *contexts, const char *path, const struct btf *btf,
			__u32 id)
{
	struct context *context;

	if (contexts->count == MAX_CONTEXTS)
		errx(1, "more than %d contexts", MAX_CONTEXTS);
	context = &contexts->items[contexts->count++];
	*context = (struct context){ lbm_context_subsystem(btf, id), btf, id };
	if (lbm_fields_read(btf, context->subsystem, &context->fields) || !context->fields.count)
		errx(1,
		     "%s: struct " LBM_CONTEXT_PREFIX "%s may hold only integers, enums, arrays "
		     "of integers and structs of these; no pointer and no bit field",
		     path, context->subsystem);
	context->meanings = calloc(context->fields.count, sizeof(*context->meanings));
	if (!context->meanings)
		err(1, NULL);
	for (size_t i = 0; i < context->fields.count; i++)
		context->meanings[i] = meaning_of(btf, &context->fields.items[i]);
}

static void read_contexts(struct contexts *contexts, const char *path, const char *base)
{
	const struct btf *btf = parse(path, is_module(path) ? parse(base, NULL) : NULL);
	size_t before = contexts->count;

	for (__u32 id = 1; id < btf__type_cnt(btf); id++)
		if (lbm_context_subsystem(btf, id))
			add_context(contexts, path, btf, id);
	if (contexts->count == before)
		errx(1, "%s has no struct " LBM_CONTEXT_PREFIX "NAME%s", path,
		     is_module(path) ? "; is --base the kernel that it was built for?" : "");
}

static void borrow_meanings(struct context *context, const struct context *from)
{
	for (size_t i = 0; i < context->fields.count; i++) {
		const struct lbm_field *same =
			lbm_fields_find(&from->fields, context->fields.items[i].name);

		if (!same)
			continue;
		context->meanings[i] = from->meanings[same - from->fields.items];
		context->documented = from;
	}
}

static FILE *create(const char *folder, const char *name, const char *suffix)
{
	char *path;
	FILE *out;

	if (asprintf(&path, "%s/%s%s", folder, name, suffix) < 0)
		err(1, NULL);
	out = fopen(path, "we");
	if (!out)
		err(1, "%s", path);
	free(path);
	return out;
}

static void finish(FILE *out, const char *folder)
{
	if (ferror(out) || fclose(out))
		err(1, "cannot write in %s", folder);
}

static void write_all(const struct contexts *contexts, const char *folder)
{
	static const struct {
		const char *name;
		void (*write)(FILE *out, const struct context *contexts, size_t count);
	} outputs[] = {
		{ "lbm/contexts.h", write_umbrella_header },
		{ "fields.json", write_field_table },
		{ "notes.json", write_rule_notes },
		{ "fields.md", write_field_reference },
	};
	char headers[PATH_MAX];

	snprintf(headers, sizeof(headers), "%s/lbm", folder);
	if ((mkdir(folder, 0777) && errno != EEXIST) || (mkdir(headers, 0777) && errno != EEXIST))
		err(1, "%s", folder);
	for (size_t i = 0; i < contexts->count; i++) {
		FILE *out = create(headers, contexts->items[i].subsystem, "_context.h");

		write_context_header(out, &contexts->items[i]);
		finish(out, folder);
	}
	for (size_t i = 0; i < sizeof(outputs) / sizeof(*outputs); i++) {
		FILE *out = create(folder, outputs[i].name, "");

		outputs[i].write(out, contexts->items, contexts->count);
		finish(out, folder);
	}
}

int main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "base", required_argument, NULL, 'b' },
		{ "meanings", required_argument, NULL, 'm' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	static struct contexts contexts, documented;
	const char *base = KERNEL_BTF "vmlinux", *folder = NULL;
	int option;

	libbpf_set_print(NULL);
	while ((option = getopt_long(argc, argv, "ho:", options, NULL)) != -1) {
		if (option == 'b') {
			base = optarg;
		} else if (option == 'm') {
			read_contexts(&documented, optarg, base);
		} else if (option == 'o') {
			folder = optarg;
		} else {
			fputs(usage, option == 'h' ? stdout : stderr);
			return option == 'h' ? 0 : 2;
		}
	}
	if (!folder || optind == argc) {
		fputs(usage, stderr);
		return 2;
	}

	while (optind < argc)
		read_contexts(&contexts, argv[optind++], base);
	for (size_t i = 0; i < contexts.count; i++)
		for (size_t j = 0; j < documented.count; j++)
			borrow_meanings(&contexts.items[i], &documented.items[j]);
	write_all(&contexts, folder);
	return 0;
}
