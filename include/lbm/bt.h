/* SPDX-License-Identifier: (LGPL-2.1 OR BSD-2-Clause) */
/* For Bluetooth filters, through <lbm_helpers.h>. */
#ifndef LBM_BT_H
#define LBM_BT_H

#include <lbm/bt_abi.h>
#include <lbm/bt_context.h>

LBM_NAME_KINDS(bt);

/* Kinds of packet, for LBM_FILTER. An HCI payload starts at the packet's header. */
#define LBM_BT_COMMAND LBM_KIND(LBM_BT_KIND_COMMAND)
#define LBM_BT_EVENT LBM_KIND(LBM_BT_KIND_EVENT)
#define LBM_BT_ACL LBM_KIND(LBM_BT_KIND_ACL)
#define LBM_BT_SCO LBM_KIND(LBM_BT_KIND_SCO)
#define LBM_BT_ISO LBM_KIND(LBM_BT_KIND_ISO)
#define LBM_BT_OTHER LBM_KIND(LBM_BT_KIND_OTHER)
#define LBM_BT_HCI \
	(LBM_BT_COMMAND | LBM_BT_EVENT | LBM_BT_ACL | LBM_BT_SCO | LBM_BT_ISO | LBM_BT_OTHER)

/* An L2CAP payload is the whole frame, from its 4-byte header. */
#define LBM_BT_SIGNALLING LBM_KIND(LBM_BT_KIND_SIGNALLING)
#define LBM_BT_ATT LBM_KIND(LBM_BT_KIND_ATT)
#define LBM_BT_SMP LBM_KIND(LBM_BT_KIND_SMP)
#define LBM_BT_DATA LBM_KIND(LBM_BT_KIND_DATA)
#define LBM_BT_L2CAP (LBM_BT_SIGNALLING | LBM_BT_ATT | LBM_BT_SMP | LBM_BT_DATA)

/* The address at @offset, as conn.dst has it: 0x001122334455 is 00:11:22:33:44:55. */
#define lbm_bt_address(ctx, offset) \
	(lbm_le32(ctx, offset) | (__u64)lbm_le16(ctx, (offset) + 4) << 32)

/*
 * Walk the payload between two offsets, as L2CAP configuration options or as
 * advertising data. In the body, @e is a struct lbm_bt_element.
 */
#define lbm_bt_for_each_option(ctx, e, from, to) \
	LBM_WALK(ctx, lbm_bt_element, e, lbm_bt_next_option, from, to)
#define lbm_bt_for_each_ad(ctx, e, from, to) \
	LBM_WALK(ctx, lbm_bt_element, e, lbm_bt_next_ad, from, to)

#endif
