// SPDX-License-Identifier: (LGPL-2.1 OR BSD-2-Clause)
/* Opening a compiled filter, and saying what is wrong with a file that is none. */
#include <ctype.h>
#include <sys/stat.h>
#include <unistd.h>

#include "internal.h"

#define REBUILD "build it again with `lbm build`"

const char *lbm_section_name(const struct lbm_object *object, size_t index)
{
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(object->elf, &names) ||
	    !gelf_getshdr(elf_getscn(object->elf, index), &header))
		return "";
	return elf_strptr(object->elf, names, header.sh_name) ?: "";
}

const char *lbm_btf_text(const struct lbm_object *object, __u32 offset)
{
	return btf__name_by_offset(bpf_object__btf(object->bpf), offset) ?: "";
}

Elf_Scn *lbm_find_section(const struct lbm_object *object, const char *name)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(object->elf, section));)
		if (!strcmp(lbm_section_name(object, elf_ndxscn(section)), name))
			return section;
	return NULL;
}

Elf_Data *lbm_section_data(const struct lbm_object *object, const char *name)
{
	Elf_Data *data = elf_getdata(lbm_find_section(object, name), NULL);

	return data && data->d_buf ? data : NULL;
}

struct bpf_program *lbm_filter_program(const struct lbm_object *object,
				       const struct lbm_filter_record *filter)
{
	char name[sizeof(FILTER_SYMBOL_PREFIX) + LBM_NAME_SIZE];

	snprintf(name, sizeof(name), FILTER_SYMBOL_PREFIX "%s", filter->name);
	return bpf_object__find_program_by_name(object->bpf, name);
}

static int read_image(struct lbm_object *object, int fd, size_t *size)
{
	struct stat status;

	if (fstat(fd, &status) || !S_ISREG(status.st_mode))
		return lbm_fail(EINVAL, "%s is not a regular file", object->source);
	if (status.st_size > LBM_MAX_OBJECT_SIZE)
		return lbm_fail(EFBIG, "%s is too large for a compiled filter: the limit is %d MiB",
				object->source, LBM_MAX_OBJECT_SIZE >> 20);
	*size = status.st_size;
	object->image = malloc(*size + 1);
	if (!object->image)
		return lbm_fail_memory();
	if (pread(fd, object->image, *size, 0) != status.st_size)
		return lbm_fail(EIO, "cannot read all of %s", object->source);
	return 0;
}

static int open_elf(struct lbm_object *object, size_t size)
{
	const Elf64_Ehdr *header = object->image;

	if (size < SELFMAG || memcmp(object->image, ELFMAG, SELFMAG) != 0)
		return lbm_fail(
			ENOEXEC,
			"%s is %s; give a .c file, the output of `lbm build`, or a pack's name",
			object->source, size ? "not an ELF file" : "empty");
	if (size >= sizeof(*header) && header->e_machine != EM_BPF)
		return lbm_fail(ENOEXEC,
				"%s is an ELF file for another processor, not BPF; "
				"compile the filter with `lbm build`",
				object->source);
	if (size < sizeof(*header) || header->e_shoff > size ||
	    (size_t)header->e_shnum * header->e_shentsize > size - header->e_shoff)
		return lbm_fail(ENOEXEC, "%s is cut short at %zu bytes; copy it again, or " REBUILD,
				object->source, size);

	elf_version(EV_CURRENT);
	object->elf = elf_memory(object->image, size);
	if (!object->elf)
		return lbm_fail(ENOEXEC, "%s is damaged (%s); " REBUILD, object->source,
				elf_errmsg(-1));
	return 0;
}

static bool is_identifier(const char *text, size_t size)
{
	size_t length = strnlen(text, size);

	for (size_t i = 0; i < length; i++)
		if (!isascii(text[i]) || !(isalnum(text[i]) || text[i] == '_'))
			return false;
	return length && length < size;
}

static int read_filters(struct lbm_object *object)
{
	const Elf_Data *data = lbm_section_data(object, LBM_SECTION_FILTERS);
	__u32 abi;

	if (!data || data->d_size < sizeof(abi))
		return lbm_fail(ENOEXEC, "%s has no LBM filter; define one with LBM_FILTER()",
				object->source);
	memcpy(&abi, data->d_buf, sizeof(abi));
	if (abi > LBM_ABI_VERSION)
		return lbm_fail(EPROTONOSUPPORT,
				"%s needs filter ABI version %u, and this LBM has %d; "
				"upgrade LBM, or " REBUILD,
				object->source, abi, LBM_ABI_VERSION);
	if (!abi || data->d_size % sizeof(*object->filters))
		return lbm_fail(ENOEXEC, "%s has a damaged list of filters; " REBUILD,
				object->source);

	object->filters = malloc(data->d_size);
	if (!object->filters)
		return lbm_fail_memory();
	memcpy(object->filters, data->d_buf, data->d_size);
	object->filter_count = data->d_size / sizeof(*object->filters);
	if (object->filter_count > LBM_MAX_FILTERS)
		return lbm_fail(E2BIG, "%s has %zu filters; the limit is %d", object->source,
				object->filter_count, LBM_MAX_FILTERS);
	return 0;
}

static int check_programs(const struct lbm_object *object)
{
	struct bpf_program *program;
	size_t programs = 0;

	for (size_t i = 0; i < object->filter_count; i++) {
		const struct lbm_filter_record *filter = &object->filters[i];

		if (!is_identifier(filter->name, sizeof(filter->name)) ||
		    !is_identifier(filter->subsystem, sizeof(filter->subsystem)) ||
		    !lbm_filter_program(object, filter))
			return lbm_fail(ENOEXEC,
					"%s: a filter's name is damaged, or is not ASCII letters, "
					"digits and underscores; " REBUILD,
					object->source);
	}
	bpf_object__for_each_program(program, object->bpf)
		programs++;
	if (programs != object->filter_count)
		return lbm_fail(ENOEXEC, "%s has a BPF program that is no LBM_FILTER; remove it",
				object->source);
	return 0;
}

static int open_bpf(struct lbm_object *object, size_t size)
{
	LIBBPF_OPTS(bpf_object_open_opts, options, .object_name = "lbm");
	libbpf_print_fn_t previous;

	if (!lbm_section_data(object, ".BTF") || !lbm_section_data(object, ".BTF.ext"))
		return lbm_fail(
			ENOEXEC,
			"%s has no BTF, so it was stripped or compiled without -g; " REBUILD,
			object->source);
	previous = lbm_capture_libbpf();
	object->bpf = bpf_object__open_mem(object->image, size, &options);
	lbm_release_libbpf(previous);
	if (!object->bpf || !bpf_object__btf(object->bpf))
		return lbm_fail(ENOEXEC, "%s is damaged (%.*s); " REBUILD, object->source,
				(int)strcspn(lbm_error_log(), "\n"), lbm_error_log());
	return check_programs(object);
}

int lbm_object_open(int fd, const char *source, bool replaces_source, struct lbm_object **result)
{
	struct lbm_object *object = calloc(1, sizeof(*object));
	size_t size = 0;
	int err;

	lbm_set_error_log(NULL);
	if (!object)
		return lbm_fail_memory();
	object->source = strdup(source);
	object->replaces_source = replaces_source;
	err = object->source ? read_image(object, fd, &size) : lbm_fail_memory();
	err = err ?: open_elf(object, size);
	err = err ?: read_filters(object);
	err = err ?: open_bpf(object, size);
	err = err ?: lbm_params_read(object);
	err = err ?: lbm_tables_read(object);
	err = err ?: lbm_maps_read(object);
	if (err)
		lbm_object_close(object);
	else
		*result = object;
	return err;
}

void lbm_object_close(struct lbm_object *object)
{
	if (!object)
		return;
	bpf_object__close(object->bpf);
	elf_end(object->elf);
	for (size_t i = 0; i < object->param_count; i++) {
		free(object->params[i].setting);
		free(object->params[i].type_text);
		free(object->params[i].default_text);
	}
	lbm_descriptions_free(object);
	lbm_types_free(object);
	free(object->maps);
	free(object->params);
	free(object->tables);
	free(object->filters);
	free(object->verifier_log);
	free(object->image);
	free(object->source);
	free(object);
}

const char *lbm_object_about(const struct lbm_object *object)
{
	const Elf_Data *data = lbm_section_data(object, LBM_SECTION_ABOUT);

	return data && memchr(data->d_buf, 0, data->d_size) ? data->d_buf : "";
}

const char *lbm_object_filter(const struct lbm_object *object, size_t index)
{
	return index < object->filter_count ? object->filters[index].name : NULL;
}

bool lbm_object_has_filter(const struct lbm_object *object, const char *name)
{
	for (size_t i = 0; i < object->filter_count; i++)
		if (!strcmp(object->filters[i].name, name))
			return true;
	return false;
}

int lbm_check_unique_names(struct lbm_object *const *objects, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		for (size_t f = 0; f < objects[i]->filter_count; f++) {
			const char *name = objects[i]->filters[f].name;

			for (size_t earlier = 0; earlier < i; earlier++)
				if (lbm_object_has_filter(objects[earlier], name))
					return lbm_fail(EEXIST,
							"%s and %s both have a filter named %s; "
							"rename one, or leave one out",
							objects[earlier]->source,
							objects[i]->source, name);
		}
	}
	return 0;
}
