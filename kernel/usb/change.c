// SPDX-License-Identifier: GPL-2.0
/*
 * Changed bytes. A reply changes in the driver's buffer. What is sent changes in
 * a copy, as its buffer may be the page cache, or be sent again.
 */
#include <linux/types.h>
#include <linux/usb/storage.h>

#include "usb.h"

static void write_head(struct urb *urb, const u8 *head, u32 size)
{
	if (urb->sg)
		sg_copy_from_buffer(urb->sg, urb->num_sgs ?: 1, head, size);
	else
		memcpy(urb->transfer_buffer, head, size);
}

static bool is_command_without_data(const struct lbm_run *run)
{
	struct bulk_cb_wrap wrapper;

	return run->length >= US_BULK_CB_WRAP_LEN && run->length <= sizeof(wrapper) &&
	       run->copy(run, 0, &wrapper, US_BULK_CB_WRAP_LEN) &&
	       wrapper.Signature == cpu_to_le32(US_BULK_CB_SIGN) && !wrapper.DataTransferLength;
}

enum lbm_outcome lbm_usb_change(struct lbm_flow *flow, const u8 *head, u32 size)
{
	struct lbm_usb_flow *usb = to_usb_flow(flow);
	struct urb *urb = flow->run.packet;
	bool is_trial = !urb->dev;

	usb->awaits_no_data = 0;
	if (!size)
		return LBM_PASSED;
	if (is_trial) {
		write_head(urb, head, size);
		return LBM_CHANGED;
	}
	if (usb->ctx.direction == LBM_RX) {
		/* Or a bounce buffer would be copied over the change. */
		lbm_usb_unmap(urb);
		write_head(urb, head, size);
		return LBM_PASSED;
	}
	if (!lbm_usb_use_copy(urb, GFP_ATOMIC))
		return LBM_UNINSPECTED;
	write_head(urb, head, size);
	if (is_command_without_data(&flow->run))
		usb->awaits_no_data = rcu_dereference_sched(lbm_policy)->generation;
	return LBM_CHANGED;
}

/*
 * Whether the last that this endpoint got was a Bulk-Only command, changed into
 * one without data. The device then has its status ready, as after a stall.
 */
bool lbm_usb_awaits_no_data(const struct urb *urb)
{
	struct lbm_flow *flow;

	guard(rcu)();
	flow = lbm_usb_flow_find(urb, lbm_slot(lbm_usb_kind(urb), LBM_TX));
	return flow && READ_ONCE(to_usb_flow(flow)->awaits_no_data) ==
			       rcu_dereference(lbm_policy)->generation;
}

/*
 * A changed URB must reach usb_hcd_submit_urb() without being judged again. A
 * test for that in the hook would cost every packet. So it goes to this function,
 * whose own hook leads to the instruction after the other.
 */
static noinline int submit_judged(struct urb *urb, gfp_t flags)
{
	WARN_ON_ONCE(1);
	return -EPERM;
}

static unsigned long past_submit_hook;

static void on_submit_judged(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			     struct ftrace_regs *regs)
{
	lbm_hook_redirect(regs, READ_ONCE(past_submit_hook));
}

static struct lbm_hook judged_hook = { "submit_judged", on_submit_judged, true, submit_judged };

static int submit_changed(struct urb *urb, gfp_t flags)
{
	int err = lbm_usb_submit_copy(urb, flags, submit_judged);

	module_put(THIS_MODULE);
	return err;
}

/* From the hook on usb_hcd_submit_urb(), after a verdict of LBM_CHANGED. */
void lbm_usb_redirect_changed(struct ftrace_regs *regs)
{
	WRITE_ONCE(past_submit_hook, ftrace_regs_get_instruction_pointer(regs));
	__module_get(THIS_MODULE);
	lbm_hook_redirect(regs, submit_changed);
}

int lbm_usb_change_init(void)
{
	return lbm_hooks_arm(&judged_hook, 1);
}

void lbm_usb_change_exit(void)
{
	lbm_hooks_disarm(&judged_hook, 1);
}
