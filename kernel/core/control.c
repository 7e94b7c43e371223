// SPDX-License-Identifier: GPL-2.0
/* /dev/lbm. The contract is at the top of lbm_uapi.h. */
#include <linux/miscdevice.h>
#include <linux/uaccess.h>
#include <linux/xarray.h>

#include "core.h"

/* A policy that belongs to one open file, and the made-up peers that it has met. */
struct trial {
	struct lbm_policy __rcu *policy;
	struct xarray peers;
};

static struct lbm_policy __rcu **policy_slot(const struct file *file)
{
	struct trial *trial = file->private_data;

	return trial ? &trial->policy : &lbm_policy;
}

static struct lbm_policy *policy_of(const struct file *file)
{
	return rcu_dereference_protected(*policy_slot(file), lockdep_is_held(&lbm_lock));
}

static int control_query(const struct file *file, void __user *arg)
{
	struct lbm_query *query __free(kfree) = memdup_user(arg, sizeof(*query));
	int err;

	if (IS_ERR(query))
		return PTR_ERR(query);
	err = lbm_report(policy_of(file), query);
	if (err)
		return err;
	return copy_to_user(arg, query, sizeof(*query)) ? -EFAULT : 0;
}

struct request {
	struct lbm_commit commit;
	const struct file *file;
};

static int commit_live(const void *data)
{
	const struct request *request = data;
	int err = lbm_check_changeable();

	if (err)
		return err;
	if (request->commit.rollback_seconds)
		return lbm_commit_with_rollback(&request->commit, request->file);
	return lbm_policy_commit(&lbm_policy, &request->commit, request->file);
}

static int control_commit(const struct file *file, void __user *arg)
{
	struct request request = { .file = file };

	if (copy_from_user(&request.commit, arg, sizeof(request.commit)))
		return -EFAULT;
	if (request.commit.rollback_seconds > (file->private_data ? 0 : LBM_MAX_ROLLBACK_SECONDS))
		return -ERANGE;
	if (!file->private_data)
		return lbm_change_and_rebind(commit_live, &request);
	guard(mutex)(&lbm_lock);
	return lbm_policy_commit(policy_slot(file), &request.commit, file);
}

static int control_begin_trial(struct file *file)
{
	struct lbm_policy *policy;
	struct trial *trial;

	if (file->private_data)
		return -EBUSY;
	trial = kzalloc(sizeof(*trial), GFP_KERNEL);
	policy = lbm_policy_empty();
	if (!trial || !policy) {
		kfree(trial);
		kvfree(policy);
		return -ENOMEM;
	}
	RCU_INIT_POINTER(trial->policy, policy);
	xa_init(&trial->peers);
	file->private_data = trial;
	return 0;
}

static struct lbm_peer *trial_peer(struct trial *trial, unsigned long number)
{
	struct lbm_peer *peer = xa_load(&trial->peers, number);

	if (peer)
		return peer;
	peer = kzalloc(sizeof(*peer), GFP_KERNEL);
	if (!peer || xa_insert(&trial->peers, number, peer, GFP_KERNEL)) {
		kfree(peer);
		return NULL;
	}
	lbm_peer_init(peer);
	return peer;
}

static int control_try(const struct file *file, void __user *arg)
{
	struct lbm_subsys *subsys;
	struct lbm_peer *peer;
	struct lbm_try try;
	void *packet;
	int outcome;

	if (copy_from_user(&try, arg, sizeof(try)))
		return -EFAULT;
	if (!file->private_data || try.reserved)
		return -EINVAL;
	if (try.size > LBM_MAX_TRIAL_PACKET)
		return -E2BIG;
	subsys = lbm_subsys_named(try.subsystem);
	if (!subsys)
		return -ENODEV;
	peer = trial_peer(file->private_data, try.peer);
	if (!peer)
		return -ENOMEM;
	packet = vmemdup_user(u64_to_user_ptr(try.packet), try.size);
	if (IS_ERR(packet))
		return PTR_ERR(packet);
	outcome = subsys->try_packet(policy_of(file), peer, packet, try.size);
	if (outcome == LBM_CHANGED && copy_to_user(u64_to_user_ptr(try.packet), packet, try.size))
		outcome = -EFAULT;
	kvfree(packet);
	return outcome;
}

static int control_parts(void __user *arg)
{
	struct lbm_parts_query query;
	int err;

	if (copy_from_user(&query, arg, sizeof(query)))
		return -EFAULT;
	err = lbm_take_census(&query);
	if (err)
		return err;
	return copy_to_user(arg, &query, sizeof(query)) ? -EFAULT : 0;
}

static int control_locked(struct file *file, unsigned int command, unsigned long arg)
{
	guard(mutex)(&lbm_lock);
	switch (command) {
	case LBM_IOC_VERSION:
		return LBM_UAPI_VERSION;
	case LBM_IOC_QUERY:
		return control_query(file, (void __user *)arg);
	case LBM_IOC_BEGIN_TRIAL:
		return control_begin_trial(file);
	case LBM_IOC_TRY:
		return control_try(file, (void __user *)arg);
	case LBM_IOC_LOCK:
		return lbm_lock_policy();
	default:
		return -ENOTTY;
	}
}

static long control_ioctl(struct file *file, unsigned int command, unsigned long arg)
{
	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	if (command == LBM_IOC_PARTS)
		return control_parts((void __user *)arg);
	if (command == LBM_IOC_COMMIT)
		return control_commit(file, (void __user *)arg);
	if (command == LBM_IOC_CONFIRM)
		return lbm_rollback_settle(arg);
	if (command == LBM_IOC_MONITOR)
		return lbm_monitor_open(arg);
	return control_locked(file, command, arg);
}

static int control_open(struct inode *inode, struct file *file)
{
	file->private_data = NULL;
	return 0;
}

static bool is_not_of(const struct lbm_filter *filter, const void *file)
{
	return filter->owner != file;
}

static int remove_transient(const void *file)
{
	const struct lbm_policy *policy = lbm_live_policy();

	for (unsigned int i = 0; i < policy->count; i++) {
		if (policy->filters[i]->owner == file) {
			lbm_policy_remove(is_not_of, file);
			return 0;
		}
	}
	return -ENOENT;
}

static int control_release(struct inode *inode, struct file *file)
{
	struct trial *trial = file->private_data;
	struct lbm_peer *peer;
	unsigned long number;

	lbm_change_and_rebind(remove_transient, file);
	if (!trial)
		return 0;
	xa_for_each(&trial->peers, number, peer) {
		lbm_peer_destroy(peer);
		kfree(peer);
	}
	xa_destroy(&trial->peers);
	scoped_guard(mutex, &lbm_lock)
		lbm_policy_free(policy_of(file));
	kfree(trial);
	return 0;
}

static const struct file_operations control_operations = {
	.owner = THIS_MODULE,
	.open = control_open,
	.release = control_release,
	.unlocked_ioctl = control_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

struct miscdevice lbm_control_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "lbm",
	.fops = &control_operations,
	.mode = 0600,
};
