// SPDX-License-Identifier: GPL-2.0
/* Hooks on a stock kernel's functions, through ftrace as live patches do it. */
#include <linux/kprobes.h>

#include "core.h"

/*
 * The function "[module:]name", or NULL. A kprobe that is never enabled is a
 * module's only way to ask kallsyms.
 */
void *lbm_find_function(const char *symbol)
{
	struct kprobe probe = { .symbol_name = symbol, .flags = KPROBE_FLAG_DISABLED };
	int err = register_kprobe(&probe);

	if (err) {
		pr_err("cannot find %s: %pe\n", symbol, ERR_PTR(err));
		return NULL;
	}
	unregister_kprobe(&probe);
	return lbm_probed_function(probe.addr);
}
EXPORT_SYMBOL_GPL(lbm_find_function);

static int hook_arm(struct lbm_hook *hook)
{
	int err;

	if (!hook->function)
		hook->function = lbm_find_function(hook->symbol);
	if (!hook->function)
		return -ENXIO;

	/* While a permanent hook is on, kernel.ftrace_enabled=0 is refused. */
	hook->ops = (struct ftrace_ops){
		.func = hook->callback,
		.flags = FTRACE_OPS_FL_PERMANENT | (hook->redirects ? FTRACE_OPS_FL_IPMODIFY : 0),
	};
	err = ftrace_set_filter_ip(&hook->ops, (unsigned long)hook->function, 0, 0) ?:
		      register_ftrace_function(&hook->ops);
	if (!err)
		return 0;
	pr_err("cannot hook %s: %pe\n", hook->symbol, ERR_PTR(err));
	ftrace_free_filter(&hook->ops);
	return -ENXIO;
}

/* Arms all, in order, or none. */
int lbm_hooks_arm(struct lbm_hook *hooks, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		int err = hook_arm(&hooks[i]);

		if (err) {
			lbm_hooks_disarm(hooks, i);
			return err;
		}
	}
	return 0;
}
EXPORT_SYMBOL_GPL(lbm_hooks_arm);

/* Last first. Afterwards no callback runs, nor a redirection that has not slept. */
void lbm_hooks_disarm(struct lbm_hook *hooks, size_t count)
{
	while (count--) {
		WARN_ON(unregister_ftrace_function(&hooks[count].ops));
		ftrace_free_filter(&hooks[count].ops);
	}
}
EXPORT_SYMBOL_GPL(lbm_hooks_disarm);
