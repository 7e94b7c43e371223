// SPDX-License-Identifier: GPL-2.0
/*
 * No verifier has seen a native filter, and its ELF may be a stranger's. This
 * takes away the process's means to change anything but its outputs, and names
 * a filter that crashes or hangs.
 */
#include <fcntl.h>
#include <seccomp.h>
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

#include "replay.h"

#define SECONDS_PER_FRAME 1

const struct lbm_filter *volatile guarded_filter;
volatile u64 guarded_frame;

static void on_signal(int number)
{
	static u64 frame_at_last_tick;
	const struct lbm_filter *filter = guarded_filter;

	if (number == SIGVTALRM && (!filter || frame_at_last_tick != guarded_frame)) {
		frame_at_last_tick = guarded_frame;
		return;
	}
	if (!filter) {
		signal(number, SIG_DFL);
		return;
	}
	/* The filter was interrupted, not the C library's output. */
	complain("%s: filter %s %s on frame %llu; `lbm load` or --kernel has the verifier say why",
		 filter->object->source, filter->record->name,
		 number == SIGVTALRM ? "does not end" : "crashed", guarded_frame);
	_exit(EXIT_FAILURE);
}

static void catch_signals(void)
{
	static const int signals[] = { SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGVTALRM };
	static char stack[1 << 16];
	const struct sigaction action = { .sa_handler = on_signal,
					  .sa_flags = SA_ONSTACK | SA_RESTART };
	const struct itimerval tick = { { SECONDS_PER_FRAME }, { SECONDS_PER_FRAME } };

	sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) }, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		sigaction(signals[i], &action, NULL);
	setitimer(ITIMER_VIRTUAL, &tick, NULL);
}

static void confine(void)
{
	static const int calls[] = {
		SCMP_SYS(brk),		SCMP_SYS(close),	SCMP_SYS(exit_group),
		SCMP_SYS(fstat),	SCMP_SYS(futex),	SCMP_SYS(getrandom),
		SCMP_SYS(lseek),	SCMP_SYS(madvise),	SCMP_SYS(mmap),
		SCMP_SYS(mprotect),	SCMP_SYS(mremap),	SCMP_SYS(munmap),
		SCMP_SYS(newfstatat),	SCMP_SYS(pread64),	SCMP_SYS(read),
		SCMP_SYS(rt_sigaction), SCMP_SYS(rt_sigreturn), SCMP_SYS(write),
		SCMP_SYS(writev),	SCMP_SYS(exit),
	};
	scmp_filter_ctx rules = need(seccomp_init(SCMP_ACT_ERRNO(EPERM)));
	int err;

	/* For dlopen(). */
	err = seccomp_rule_add(rules, SCMP_ACT_ALLOW, SCMP_SYS(openat), 1,
			       SCMP_A2_32(SCMP_CMP_EQ, O_RDONLY | O_CLOEXEC));
	for (size_t i = 0; !err && i < ARRAY_SIZE(calls); i++)
		err = seccomp_rule_add(rules, SCMP_ACT_ALLOW, calls[i], 0);
	/* Every thread: they share their memory. */
	err = err ?: seccomp_attr_set(rules, SCMP_FLTATR_CTL_TSYNC, 1);
	err = err ?: seccomp_load(rules);
	if (err)
		die("cannot confine the filters with seccomp: %s", strerror(-err));
	seccomp_release(rules);
}

void guard_start(void)
{
	catch_signals();
	confine();
}
