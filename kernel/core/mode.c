// SPDX-License-Identifier: GPL-2.0
/* Whether the policy is enforced, and whether it can still be changed. */
#include "core.h"

bool lbm_enforcing = true;
EXPORT_SYMBOL_GPL(lbm_enforcing);
module_param_named(enforce, lbm_enforcing, bool, 0444);
MODULE_PARM_DESC(enforce, "0: filters count and log what they would drop, and drop nothing");

static bool locked;

/* 0 if the live policy may be changed. */
int lbm_check_changeable(void)
{
	lockdep_assert_held(&lbm_lock);
	if (locked)
		return -LBM_REFUSED_LOCKED;
	return lbm_rollback_pending() ? -LBM_REFUSED_UNCONFIRMED : 0;
}

static int set_enforcing(const void *on)
{
	if (locked)
		return -LBM_REFUSED_LOCKED;
	WRITE_ONCE(lbm_enforcing, *(const bool *)on);
	pr_warn("enforcement is %s\n", str_on_off(lbm_enforcing));
	return 0;
}

/* Only allowances are remembered, so this reaches the next packet. */
int lbm_set_enforcing(bool on)
{
	return lbm_change_and_rebind(set_enforcing, &on);
}

int lbm_lock_policy(void)
{
	const struct lbm_policy *policy = lbm_live_policy();
	struct lbm_subsys *subsys;

	if (locked)
		return 0;
	if (lbm_rollback_pending())
		return -LBM_REFUSED_UNCONFIRMED;
	if (!lbm_enforcing)
		return -ENOLCK;
	for (unsigned int i = 0; i < policy->count; i++)
		if (policy->filters[i]->owner)
			return -EBUSY;

	/* One that is on its way out has no filter, and stops at lbm_stay_if_locked(). */
	for (unsigned int i = 0; i < policy->count; i++)
		if (policy->filters[i]->native)
			try_module_get(policy->filters[i]->module);
	lbm_for_each_subsys(subsys)
		try_module_get(subsys->ops.owner);
	__module_get(THIS_MODULE);
	locked = true;
	pr_notice("the policy is locked until reboot\n");
	return 0;
}

/*
 * For a module's exit, with lbm_lock held. `rmmod --force` ignores references and
 * an exit cannot fail, so under the lock it never returns, and the hooks stay.
 */
void lbm_stay_if_locked(void)
{
	if (!locked)
		return;
	mutex_unlock(&lbm_lock);
	pr_warn("the policy is locked, so %s will not get to remove a module\n", current->comm);
	for (;;)
		schedule_timeout_idle(MAX_SCHEDULE_TIMEOUT);
}

void lbm_mode_report(struct lbm_query *query)
{
	query->mode = (lbm_enforcing ? LBM_MODE_ENFORCING : 0) | (locked ? LBM_MODE_LOCKED : 0);
	lbm_rollback_report(query);
}
