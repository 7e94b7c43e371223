/* SPDX-License-Identifier: (LGPL-2.1 OR BSD-2-Clause) */
/* The fields of a context struct, read from BTF. liblbm uses this too. */
#ifndef LBM_FIELDS_H
#define LBM_FIELDS_H

#include <bpf/btf.h>

#define LBM_CONTEXT_PREFIX "__lbm_"
#define LBM_PATH_SIZE 128

struct lbm_field {
	char name[LBM_PATH_SIZE]; /* the subsystem, then the path of members */
	__u32 offset;
	__u32 size;
	__u32 type;
	__u32 parent; /* the struct or union that has it, */
	__u32 member; /* and where */
};

struct lbm_fields {
	struct lbm_field *items;
	size_t count;
};

/* The subsystem whose context the type is, or NULL. */
const char *lbm_context_subsystem(const struct btf *btf, __u32 id);

/* The type behind any typedefs and qualifiers, or NULL. */
const struct btf_type *lbm_plain_type(const struct btf *btf, __u32 id);

/* Appends ".member" to @path, unless the member is anonymous. */
int lbm_path_append(char path[LBM_PATH_SIZE], const char *member);

/* -ENOENT if there is no such context, -EINVAL if it has what a context may not. */
int lbm_fields_read(const struct btf *btf, const char *subsystem, struct lbm_fields *fields);
const struct lbm_field *lbm_fields_find(const struct lbm_fields *fields, const char *name);
void lbm_fields_free(struct lbm_fields *fields);

#endif
