/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Counts the instructions of one function on one packet. Under QEMU's -icount
 * shift=0 the time stamp counter counts instructions. Loading a probe measures,
 * and leaves the total in its parameter `instructions`.
 */
#ifndef LBM_PROBE_H
#define LBM_PROBE_H

#include <linux/module.h>
#include <linux/sched.h>
#include <linux/timex.h>

#define CALIBRATION_LENGTH 100

static unsigned long function;
module_param(function, ulong, 0);
MODULE_PARM_DESC(function, "address of what to call; 0 calibrates");

static char *packet = "";
module_param(packet, charp, 0);
MODULE_PARM_DESC(packet, "which of the probe's packets");

static bool hooked;
module_param(hooked, bool, 0);
MODULE_PARM_DESC(hooked, "the function is the kernel's hooked one, not lbm_filter_pkt()");

static unsigned int calls = 100000;
module_param(calls, uint, 0444);

static unsigned long instructions;
module_param(instructions, ulong, 0444);

typedef int subject(void *first, void *second);
subject lbm_probe_return, lbm_probe_calibration;

/* Both count an ENDBR and a return. */
#define FUNCTION(name, body)                                                                       \
	asm(".pushsection .text\n" ASM_FUNC_ALIGN #name ": " ASM_ENDBR body ASM_RET ".type " #name \
	    ", @function\n.size " #name ", . - " #name "\n.popsection")

FUNCTION(lbm_probe_return, "");
FUNCTION(lbm_probe_calibration, ".rept " __stringify(CALIBRATION_LENGTH) " - 2\nnop\n.endr\n");

/* @prepare readies the packet for each call, outside the count. */
static noinline u64 count(subject *call, void *first, void *second, void (*prepare)(void))
{
	u64 total = 0;

	for (unsigned int i = 0; i < calls; i++) {
		cycles_t start;

		if (prepare)
			prepare();
		/* Or each preempt_enable() would count a reschedule that is long overdue. */
		cond_resched();
		local_irq_disable();
		start = get_cycles();
		call(first, second);
		total += get_cycles() - start;
		local_irq_enable();
	}
	return total;
}

static void measure(void *first, void *second, void (*prepare)(void))
{
	subject *call = function ? (subject *)function : lbm_probe_calibration;

	instructions = count(call, first, second, prepare) -
		       count(lbm_probe_return, NULL, NULL, NULL) + 2UL * calls;
}

static void __exit probe_exit(void)
{
}

module_exit(probe_exit);
MODULE_DESCRIPTION("LBM: instruction counts for the benchmark");
MODULE_LICENSE("GPL");

#endif
