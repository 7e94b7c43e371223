// SPDX-License-Identifier: GPL-2.0
/* The register of subsystems, and their struct_ops types. */
#include "core.h"

DEFINE_MUTEX(lbm_lock);
LIST_HEAD(lbm_subsystems);
static unsigned long slots_taken;

/* struct_ops calls ops_init() with no word of whose it is. */
static struct lbm_subsys *registering;

struct lbm_subsys *lbm_subsys_of(const struct bpf_prog *prog)
{
	struct lbm_subsys *subsys;

	lockdep_assert_held(&lbm_lock);
	lbm_for_each_subsys(subsys)
		if (subsys->btf == prog->aux->attach_btf)
			return subsys;
	return NULL;
}

struct lbm_subsys *lbm_subsys_named(const char *name)
{
	struct lbm_subsys *subsys;

	lockdep_assert_held(&lbm_lock);
	lbm_for_each_subsys(subsys)
		if (!strncmp(subsys->name, name, LBM_SUBSYSTEM_SIZE))
			return subsys;
	return NULL;
}

/* The LBM_KIND() bits that it has. */
u32 lbm_subsys_kinds(const struct lbm_subsys *subsys)
{
	u32 kinds = 0;

	for (unsigned int kind = 0; kind < LBM_MAX_KINDS && subsys->kinds[kind]; kind++)
		kinds |= LBM_KIND(kind);
	return kinds;
}

static int ops_init(struct btf *btf)
{
	registering->btf = btf;
	return 0;
}

static int ops_check_member(const struct btf_type *type, const struct btf_member *member,
			    const struct bpf_prog *prog)
{
	struct lbm_subsys *subsys;

	guard(mutex)(&lbm_lock);
	subsys = lbm_subsys_of(prog);
	return subsys ? lbm_verifier_check(prog, subsys->ops.owner) : -ENODEV;
}

static int ops_init_member(const struct btf_type *type, const struct btf_member *member,
			   void *kdata, const void *udata)
{
	return 0;
}

/* A link can always be detached, and covers one filter. Only a commit attaches. */
static int ops_reg(void *kdata, struct bpf_link *link)
{
	return -EOPNOTSUPP;
}

static void ops_unreg(void *kdata, struct bpf_link *link)
{
}

int lbm_subsys_register(struct lbm_subsys *subsys)
{
	unsigned int slot;
	int err;

	guard(mutex)(&lbm_lock);
	if (lbm_check_changeable() == -LBM_REFUSED_LOCKED)
		return -EPERM;
	if (lbm_subsys_named(subsys->name))
		return -EEXIST;
	slot = ffz(slots_taken);
	if (slot == LBM_MAX_SUBSYSTEMS)
		return -ENOSPC;

	subsys->ops.verifier_ops = &lbm_verifier_ops;
	subsys->ops.init = ops_init;
	subsys->ops.check_member = ops_check_member;
	subsys->ops.init_member = ops_init_member;
	subsys->ops.reg = ops_reg;
	subsys->ops.unreg = ops_unreg;
	registering = subsys;
	err = __register_bpf_struct_ops(&subsys->ops);
	registering = NULL;
	if (!err && subsys->kfuncs)
		err = lbm_verifier_offer(subsys->ops.owner, subsys->kfuncs);
	if (err)
		return err;
	/* A kernel that tolerates mismatched BTF reports success above. */
	if (!subsys->btf) {
		pr_err("lbm_%s has no BTF that fits this kernel\n", subsys->name);
		return -ENODATA;
	}

	err = lbm_securityfs_add(subsys);
	if (err)
		return err;

	lbm_log_add(subsys);
	subsys->index = slot;
	subsys->lists_offset = sizeof(struct lbm_list *) * LBM_LISTS_PER_SUBSYS * slot;
	__set_bit(slot, &slots_taken);
	list_add_tail(&subsys->node, &lbm_subsystems);
	lbm_watch_newcomer(subsys);
	return 0;
}
EXPORT_SYMBOL_GPL(lbm_subsys_register);

/* Each filter or watcher holds its subsystem's module, so none is left by now. */
void lbm_subsys_unregister(struct lbm_subsys *subsys)
{
	guard(mutex)(&lbm_lock);
	lbm_stay_if_locked();
	lbm_securityfs_remove(subsys);
	lbm_log_remove(subsys);
	__clear_bit(subsys->index, &slots_taken);
	list_del(&subsys->node);
}
EXPORT_SYMBOL_GPL(lbm_subsys_unregister);
