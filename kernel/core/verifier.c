// SPDX-License-Identifier: GPL-2.0
/* What a filter may do. Any struct_ops program gets far more by default. */
#include <linux/bpf_verifier.h>

#include "core.h"

BTF_KFUNCS_START(core_kfunc_ids)
BTF_ID_FLAGS(func, lbm_copy_payload)
BTF_ID_FLAGS(func, lbm_find_payload)
BTF_ID_FLAGS(func, lbm_copy_field)
BTF_ID_FLAGS(func, lbm_match_field)
BTF_ID_FLAGS(func, lbm_search_field)
BTF_ID_FLAGS(func, lbm_set_reason)
BTF_ID_FLAGS(func, lbm_pick_reason)
BTF_ID_FLAGS(func, lbm_print)
BTF_ID_FLAGS(func, lbm_get_state, KF_RET_NULL)
BTF_ID_FLAGS(func, bpf_iter_lbm_new, KF_ITER_NEW)
BTF_ID_FLAGS(func, bpf_iter_lbm_next, KF_ITER_NEXT | KF_RET_NULL)
BTF_ID_FLAGS(func, bpf_iter_lbm_destroy, KF_ITER_DESTROY)
BTF_KFUNCS_END(core_kfunc_ids)

/* Kfuncs are offered by program type, which schedulers and TCP algorithms share. */
static int refuse_strangers(const struct bpf_prog *prog, u32 kfunc_id)
{
	guard(mutex)(&lbm_lock);
	return lbm_subsys_of(prog) ? 0 : -EACCES;
}

int lbm_verifier_offer(struct module *owner, struct btf_id_set8 *kfuncs)
{
	const struct btf_kfunc_id_set set = { owner, kfuncs, refuse_strangers };

	return register_btf_kfunc_id_set(BPF_PROG_TYPE_STRUCT_OPS, &set);
}

int lbm_verifier_init(void)
{
	return lbm_verifier_offer(THIS_MODULE, &core_kfunc_ids);
}

static const struct bpf_func_proto *get_func_proto(enum bpf_func_id id, const struct bpf_prog *prog)
{
	switch (id) {
	case BPF_FUNC_map_lookup_elem:
	case BPF_FUNC_map_update_elem:
	case BPF_FUNC_map_delete_elem:
	case BPF_FUNC_ringbuf_output:
	case BPF_FUNC_ringbuf_reserve:
	case BPF_FUNC_ringbuf_submit:
	case BPF_FUNC_ringbuf_discard:
		return bpf_base_func_proto(id, prog);
	default:
		return NULL;
	}
}

/* With no btf_struct_access, the verifier refuses every write to the context. */
const struct bpf_verifier_ops lbm_verifier_ops = {
	.get_func_proto = get_func_proto,
	.is_valid_access = bpf_tracing_btf_ctx_access,
};

static bool map_allowed(const struct bpf_map *map)
{
	/* Kernel pointers, timers and locks in a value. */
	if (!IS_ERR_OR_NULL(map->record))
		return false;
	/* Helpers copy values at no charge to the budget. */
	if (map->value_size > LBM_MAX_MAP_VALUE && !(map->map_flags & BPF_F_RDONLY_PROG))
		return false;

	switch (map->map_type) {
	case BPF_MAP_TYPE_HASH:
	case BPF_MAP_TYPE_LRU_HASH:
	case BPF_MAP_TYPE_PERCPU_HASH:
	case BPF_MAP_TYPE_ARRAY:
	case BPF_MAP_TYPE_PERCPU_ARRAY:
	case BPF_MAP_TYPE_RINGBUF:
		return true;
	default:
		return false;
	}
}

static int check_insn(const struct bpf_prog *prog, const struct bpf_insn *insn,
		      const struct module *subsys)
{
	if (insn->code == (BPF_JMP | BPF_CALL) && insn->src_reg == BPF_PSEUDO_KFUNC_CALL) {
		/* Offset 0 is vmlinux. */
		const struct module *owner = insn->off ? lbm_kfunc_module(prog, insn->off, 2) :
							 NULL;

		return owner == THIS_MODULE || owner == subsys ? 0 : -LBM_REFUSED_KFUNC;
	}
	if (insn->code == (BPF_LD | BPF_IMM | BPF_DW) && insn->src_reg == BPF_PSEUDO_BTF_ID)
		return -LBM_REFUSED_VARIABLE;
	if (insn->code == (BPF_JMP | BPF_JCOND) || bpf_pseudo_func(insn))
		return -LBM_REFUSED_LOOP;
	return 0;
}

/*
 * What passes here runs no longer than the verifier walked it, between two
 * steps of its budget. That rules out may_goto, callbacks, and global
 * functions, which are walked once however often they run.
 */
int lbm_verifier_check(const struct bpf_prog *prog, const struct module *subsys)
{
	const struct bpf_prog_aux *aux = prog->aux;

	if (prog->sleepable)
		return -EINVAL;
	for (u32 i = 1; i < aux->func_info_cnt; i++)
		if (aux->func_info_aux[i].linkage != BTF_FUNC_STATIC)
			return -LBM_REFUSED_LOOP;
	for (u32 i = 0; i < prog->len; i++) {
		int err = check_insn(prog, &prog->insnsi[i], subsys);

		if (err)
			return err;
	}
	return 0;
}

/* What shows only once the verifier has finished. */
int lbm_verifier_check_loaded(const struct bpf_prog *prog)
{
	for (u32 i = 0; i < prog->aux->used_map_cnt; i++)
		if (!map_allowed(prog->aux->used_maps[i]))
			return -LBM_REFUSED_MAP;
	/* It guards each load through a kernel pointer, such as one found in a map's struct. */
	for (const struct bpf_insn *insn = prog->insnsi; insn < prog->insnsi + prog->len; insn++)
		if (BPF_CLASS(insn->code) == BPF_LDX && BPF_MODE(insn->code) != BPF_MEM &&
		    BPF_MODE(insn->code) != BPF_MEMSX)
			return -LBM_REFUSED_VARIABLE;
	return 0;
}
