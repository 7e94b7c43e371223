/* SPDX-License-Identifier: (LGPL-2.1 OR BSD-2-Clause) */
#ifndef LBM_FIELD_H
#define LBM_FIELD_H

#include <linux/types.h>

/* A context field's meaning, for the headers, `lbm fields` and the docs. */
#if __has_attribute(btf_decl_tag) && !defined(__CHECKER__)
#define LBM_DOC(text) __attribute__((btf_decl_tag("doc:" text)))
#else
#define LBM_DOC(...)
#endif

#endif
