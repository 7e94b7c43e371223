// SPDX-License-Identifier: GPL-2.0
/* A commit that is undone unless it is confirmed in time. No process need be alive for that. */
#include "core.h"

static struct lbm_policy *fallback; /* holds the filters to go back to, and never runs */
static unsigned long deadline;

static void expire(struct work_struct *work);
static DECLARE_DELAYED_WORK(expiry, expire);

/* Those come and go with a module or a file, and a rollback leaves them as they are. */
static bool has_own_life(const struct lbm_filter *filter, const void *unused)
{
	return filter->native || filter->owner;
}

static void forget_fallback(void)
{
	lbm_policy_free(fallback);
	fallback = NULL;
}

int lbm_commit_with_rollback(const struct lbm_commit *commit, const struct file *file)
{
	struct lbm_policy *earlier = lbm_policy_copy_without(has_own_life);
	int err;

	if (!earlier)
		return -ENOMEM;
	err = lbm_policy_commit(&lbm_policy, commit, file);
	if (err) {
		lbm_policy_free(earlier);
		return err;
	}
	fallback = earlier;
	deadline = jiffies + (unsigned long)commit->rollback_seconds * HZ;
	mod_delayed_work(system_long_wq, &expiry, deadline - jiffies);
	return 0;
}

static int roll_back(const void *only_if_due)
{
	int err;

	if (!fallback || (only_if_due && time_before(jiffies, deadline)))
		return -ESRCH;
	err = lbm_policy_rewrite(has_own_life, NULL, fallback->filters, fallback->count);
	if (err)
		return err;
	forget_fallback();
	pr_warn("the change of policy was not confirmed, and is undone\n");
	return 0;
}

static void expire(struct work_struct *work)
{
	int err = lbm_change_and_rebind(roll_back, work);

	if (!err || err == -ESRCH)
		return;
	pr_err_ratelimited("cannot undo the change of policy yet: %pe\n", ERR_PTR(err));
	queue_delayed_work(system_long_wq, &expiry, HZ);
}

int lbm_rollback_settle(bool keep)
{
	if (!keep)
		return lbm_change_and_rebind(roll_back, NULL);
	guard(mutex)(&lbm_lock);
	if (!fallback)
		return -ESRCH;
	forget_fallback();
	return 0;
}

bool lbm_rollback_pending(void)
{
	lockdep_assert_held(&lbm_lock);
	return fallback;
}

void lbm_rollback_report(struct lbm_query *query)
{
	query->unconfirmed = fallback ? fallback->generation : 0;
	query->rollback_seconds = fallback && time_before(jiffies, deadline) ?
					  DIV_ROUND_UP(deadline - jiffies, HZ) :
					  0;
}

/* A filter would hold its subsystem, and so this module: the fallback is empty. */
void lbm_rollback_exit(void)
{
	cancel_delayed_work_sync(&expiry);
	kvfree(fallback);
}
