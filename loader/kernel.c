// SPDX-License-Identifier: (LGPL-2.1 OR BSD-2-Clause)
/* Opening /dev/lbm, and its simple requests. */
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "internal.h"

static int explain_open(int code)
{
	if (code == EACCES || code == EPERM)
		return lbm_fail(EPERM, "managing filters needs root; run this with sudo");
	if (code == ENOENT || code == ENODEV || code == ENXIO)
		return lbm_fail(ENODEV,
				"the lbm module is not loaded; run `modprobe lbm_usb`%s, "
				"or try the filter in a guest with `lbm vm`",
				geteuid() ? " as root" : "");
	return lbm_fail(code, "cannot use /dev/lbm: %s", strerror(code));
}

int lbm_kernel_open(struct lbm_kernel **result)
{
	struct lbm_kernel *kernel = calloc(1, sizeof(*kernel));
	int version, err = 0;

	if (!kernel)
		return lbm_fail_memory();
	kernel->fd = open("/dev/lbm", O_RDWR | O_CLOEXEC);
	version = kernel->fd < 0 ? -1 : ioctl(kernel->fd, LBM_IOC_VERSION);
	if (version < 0)
		err = explain_open(errno);
	else if (version != LBM_UAPI_VERSION)
		err = lbm_fail(EPROTO,
			       "the loaded lbm module speaks version %d, and this program %d; "
			       "load the modules that came with it",
			       version, LBM_UAPI_VERSION);
	if (err)
		lbm_kernel_close(kernel);
	else
		*result = kernel;
	return err;
}

void lbm_kernel_close(struct lbm_kernel *kernel)
{
	if (kernel && kernel->fd >= 0)
		close(kernel->fd);
	free(kernel);
}

void lbm_kernel_set_rollback(struct lbm_kernel *kernel, unsigned int seconds)
{
	kernel->rollback_seconds = seconds;
}

int lbm_explain_mode(int code)
{
	if (code == LBM_REFUSED_LOCKED)
		return lbm_fail(code, "the policy is locked until reboot");
	if (code == LBM_REFUSED_UNCONFIRMED)
		return lbm_fail(code, "an earlier change is still on trial; "
				      "run `lbm confirm`, or `lbm confirm --undo`");
	return lbm_fail(code, "the kernel did not take the change: %s", strerror(code));
}

int lbm_kernel_confirm(struct lbm_kernel *kernel, bool keep)
{
	if (!ioctl(kernel->fd, LBM_IOC_CONFIRM, (unsigned long)keep))
		return 0;
	if (errno == ESRCH)
		return lbm_fail(
			ESRCH,
			"no change is waiting; if one was, its time ran out and it is undone");
	return lbm_explain_mode(errno);
}

int lbm_kernel_lock(struct lbm_kernel *kernel)
{
	if (!ioctl(kernel->fd, LBM_IOC_LOCK))
		return 0;
	if (errno == EBUSY)
		return lbm_fail(EBUSY, "a transient filter would go with its process; "
				       "end that, or unload it. `lbm list` shows which");
	if (errno == ENOLCK)
		return lbm_fail(ENOLCK, "enforcement is off, and a lock would keep it off");
	return lbm_explain_mode(errno);
}

int lbm_kernel_begin_trial(struct lbm_kernel *kernel)
{
	if (ioctl(kernel->fd, LBM_IOC_BEGIN_TRIAL))
		return lbm_fail(errno, "cannot begin a trial: %s", strerror(errno));
	return 0;
}

_Static_assert(LBM_TRIED_DROPPED == (int)LBM_DROPPED && LBM_TRIED_CHANGED == (int)LBM_CHANGED,
	       "outcomes are passed on as they are");

int lbm_kernel_try(struct lbm_kernel *kernel, const char *subsystem, uint64_t peer, void *packet,
		   size_t size, enum lbm_tried *outcome)
{
	struct lbm_try request = { peer, (uintptr_t)packet, size < UINT32_MAX ? size : UINT32_MAX };
	int result;

	snprintf(request.subsystem, sizeof(request.subsystem), "%s", subsystem);
	result = ioctl(kernel->fd, LBM_IOC_TRY, &request);
	if (result < 0)
		return lbm_fail(errno, "the kernel did not take a packet: %s", strerror(errno));
	*outcome = result;
	return 0;
}
