// SPDX-License-Identifier: (LGPL-2.1 OR BSD-2-Clause)
/* Walking what an ELF says about a section's instructions. */
#include "internal.h"

/* Documentation/bpf/btf.rst describes these. libbpf has checked them on opening. */
struct btf_ext_header {
	__u16 magic;
	__u8 version;
	__u8 flags;
	__u32 hdr_len;
	struct {
		__u32 off;
		__u32 len;
	} parts[LBM_FIELD_RECORDS + 1];
};

struct btf_ext_section {
	__u32 name_off;
	__u32 count;
};

/* Of all sections if @section_name is NULL. It stops at, and returns, a visit's first nonzero. */
int lbm_each_record(const struct lbm_object *object, enum lbm_records kind,
		    const char *section_name, int (*visit)(void *data, const union lbm_record *),
		    void *data)
{
	const Elf_Data *ext = lbm_section_data(object, ".BTF.ext");
	struct btf_ext_header header = {};
	const char *at, *end;
	__u32 record_size;
	int result = 0;

	memcpy(&header, ext->d_buf, ext->d_size < sizeof(header) ? ext->d_size : sizeof(header));
	if (header.hdr_len < sizeof(header) || !header.parts[kind].len)
		return 0;
	at = (const char *)ext->d_buf + header.hdr_len + header.parts[kind].off;
	end = at + header.parts[kind].len;
	memcpy(&record_size, at, sizeof(record_size));
	for (at += sizeof(record_size); !result && at < end;) {
		struct btf_ext_section section;
		bool wanted;

		memcpy(&section, at, sizeof(section));
		at += sizeof(section);
		wanted = !section_name ||
			 !strcmp(lbm_btf_text(object, section.name_off), section_name);
		for (__u32 i = 0; !result && i < section.count; i++, at += record_size) {
			union lbm_record record;

			memcpy(&record, at, sizeof(record));
			result = wanted ? visit(data, &record) : 0;
		}
	}
	return result;
}

/* Likewise, or -EINVAL if the relocations are damaged. */
int lbm_each_reference(const struct lbm_object *object, const char *section_name,
		       int (*visit)(void *data, const struct lbm_reference *), void *data)
{
	Elf_Scn *table = lbm_find_section(object, ".symtab");
	autofree char *name = NULL;
	Elf_Data *relocations;
	GElf_Shdr table_header;
	GElf_Rel relocation;
	int result = 0;

	if (asprintf(&name, ".rel%s", section_name) < 0 || !gelf_getshdr(table, &table_header))
		return -EINVAL;
	relocations = lbm_section_data(object, name);
	for (int i = 0; !result && relocations && gelf_getrel(relocations, i, &relocation); i++) {
		struct lbm_reference reference = { .offset = relocation.r_offset };

		if (!gelf_getsym(elf_getdata(table, NULL), GELF_R_SYM(relocation.r_info),
				 &reference.symbol))
			return -EINVAL;
		reference.name =
			elf_strptr(object->elf, table_header.sh_link, reference.symbol.st_name) ?:
												  "";
		reference.section = lbm_section_name(object, reference.symbol.st_shndx);
		result = visit(data, &reference);
	}
	return result;
}
