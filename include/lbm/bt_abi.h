/* SPDX-License-Identifier: (LGPL-2.1 OR BSD-2-Clause) */
/* The helpers that lbm_bt offers. Filters get them through <lbm_helpers.h>. */
#ifndef LBM_BT_ABI_H
#define LBM_BT_ABI_H

#include <lbm/abi.h>

/* HCI packets, numbered as their type; then L2CAP frames, by their channel. */
enum lbm_bt_kind {
	LBM_BT_KIND_OTHER, /* a vendor's diagnostics */
	LBM_BT_KIND_COMMAND,
	LBM_BT_KIND_ACL,
	LBM_BT_KIND_SCO,
	LBM_BT_KIND_EVENT,
	LBM_BT_KIND_ISO,
	LBM_BT_KIND_SIGNALLING,
	LBM_BT_KIND_ATT,
	LBM_BT_KIND_SMP,
	LBM_BT_KIND_DATA, /* any other channel */
};

/* A place in a list of type-length-value elements, which lies in the payload before @end. */
struct lbm_bt_element {
	__u32 next;
	__u32 end;
	__u32 offset; /* of this element's value */
	__u8 type;
	__u8 length; /* of the value, as it claims */
	_Bool cut; /* the list ends inside it, and it is the last */
	__u8 reserved;
	__u8 value[32]; /* its first bytes, then zeros */
};

LBM_KFUNC _Bool lbm_bt_next_option(struct lbm_bt_element *element);
LBM_KFUNC _Bool lbm_bt_next_ad(struct lbm_bt_element *element);

#endif
