/* SPDX-License-Identifier: GPL-2.0 */
/* Filters that are kernel modules. docs/native-filters.md is the guide. */
#ifndef LBM_NATIVE_H
#define LBM_NATIVE_H

#include <lbm/abi.h>
#include <linux/device/driver.h>
#include <linux/module.h>

/**
 * struct lbm_native - a filter in a kernel module
 * @name: as `lbm list` shows it, unique among all filters
 * @subsystem: such as "usb"; its module must be loaded, and then stays
 * @kinds: the LBM_KIND() bits of the packets to see, or 0 for all
 * @lbm_ingress_hook: judges a packet from the peripheral; may be NULL
 * @lbm_egress_hook: judges a packet to the peripheral; may be NULL
 *
 * A hook returns LBM_ALLOW or LBM_DROP. It runs with interrupts off, and must
 * neither sleep nor change @pkt, which is the subsystem's own: a URB, for USB.
 * It may call lbm_copy_payload(), lbm_get_state(), and lbm_set_reason() with a
 * string constant.
 */
struct lbm_native {
	const char *name;
	const char *subsystem;
	u32 kinds;
	int (*lbm_ingress_hook)(void *pkt);
	int (*lbm_egress_hook)(void *pkt);
};

int __lbm_native_register(const struct lbm_native *native, struct module *module,
			  const char *module_name);
#define lbm_native_register(native) __lbm_native_register(native, THIS_MODULE, KBUILD_MODNAME)

/* Sleeps, and cannot fail. Afterwards neither hook runs. */
void lbm_native_unregister(const struct lbm_native *native);

/* For a module that does nothing else when it comes and goes. */
#define module_lbm_native(native) module_driver(native, lbm_native_register, lbm_native_unregister)

/* Inside a hook: the packet's `struct __lbm_SUBSYSTEM`, with every field filled. */
const void *lbm_native_context(void);

#endif
