// SPDX-License-Identifier: (LGPL-2.1 OR BSD-2-Clause)
/* The verifier's remarks in plain words. tests/support/mistakes.py provokes each row. */
#include <fnmatch.h>

#include "internal.h"

#define MAX_SYMPTOMS 6

/* The first row with a matching symptom applies. */
static const struct {
	const char *symptoms[MAX_SYMPTOMS + 1];
	struct lbm_advice advice;
} mistakes[] = {
	{ { "*_or_null*" },
	  { "it uses a pointer that may be NULL",
	    "check what a map lookup, lbm_state() or lbm_reserve() returns before using it" } },
	{ { "only read is supported" },
	  { "it writes to the context, which is read-only",
	    "keep what you compute in a local variable, or in lbm_state()" } },
	{ { "write into map forbidden*" },
	  { "it writes to a parameter, or to another constant",
	    "use a global variable, a map or lbm_state() for what changes" } },
	{ { "* is ptr_* invalid variable offset*", "variable *ptr_ access*",
	    "math between *ptr_ pointer*" },
	  { "it uses a variable index into one of the context's arrays",
	    "use a constant, lbm_u8() for the payload, or lbm_element() for another array" } },
	{ { "access beyond struct*", "access beyond the end of member*",
	    "*invalid negative access*" },
	  { "it reads past the end of the context, or of one of its fields",
	    "read fields by name, and use lbm_u8() or lbm_read() beyond ctx->data" } },
	{ { "* may write into memory pointed by *ptr_*", "R? type=*ptr_ expected=*" },
	  { "it gives a helper a pointer into the context",
	    "copy the field to a local variable, and pass the address of that" } },
	{ { "*memory, len pair*", "invalid indirect access to stack*" },
	  { "a helper could reach past the end of the buffer that it is given",
	    "limit the size to sizeof the buffer, and give a key or value the map's own type" } },
	{ { "*outside of the allowed memory range", "invalid *variable-offset *",
	    "*pointer be out of bounds", "math between * pointer*", "R? unbounded memory access*",
	    "R? min value is negative*" },
	  { "an index could lie outside its array",
	    "copy it to an unsigned variable, and compare that with the array's length first" } },
	{ { "R? type=scalar expected=*", "R? invalid mem access 'scalar'" },
	  { "it uses a number, or NULL, as a pointer",
	    "pass keys and values by address, with &, and keep no pointer in a map or in state" } },
	{ { "infinite loop detected*" }, { "a loop might never end", LBM_LOOP_FIX } },
	{ { "*is too complex*", "BPF program is too large*" },
	  { "it has too many paths to check, as each round of a plain loop is one more",
	    LBM_LOOP_FIX ", and keep what one round passes to the next in lbm_state()" } },
	{ { "the call stack of * is too deep*", "back-edge from insn*" },
	  { "a function calls itself, or calls nest more than 8 deep", LBM_LOOP_FIX } },
	{ { "combined stack size*" },
	  { "it and the functions that it calls need more than 512 bytes of stack",
	    "move large buffers to lbm_state(), or to an LBM_PERCPU_ARRAY" } },
	{ { "Unreleased reference*" },
	  { "the event reserved here is still held when the filter returns",
	    "call bpf_ringbuf_submit() or bpf_ringbuf_discard() on each path, or use lbm_output()" } },
	{ { "*point to a const string", "*point to a readonly map*" },
	  { "a reason or a format is not a constant",
	    "use a string literal; lbm_printk() can show values" } },
	{ { "*cannot use helper bpf_trace_*printk#*" },
	  { "it calls bpf_printk(), which could read kernel memory", "use lbm_printk()" } },
	{ { "*cannot use helper bpf_ktime_*" },
	  { "it reads the kernel's clock, which replay could not follow",
	    "use lbm_time_ns(ctx)" } },
	{ { "*cannot use helper*", "unknown func*", "invalid func*" },
	  { "it calls a kernel helper that filters may not", LBM_HELPER_FIX } },
};

const struct lbm_advice *lbm_advice_for(const char *remark)
{
	for (size_t i = 0; i < sizeof(mistakes) / sizeof(*mistakes); i++)
		for (const char *const *symptom = mistakes[i].symptoms; *symptom; symptom++)
			if (!fnmatch(*symptom, remark, 0))
				return &mistakes[i].advice;
	return NULL;
}
