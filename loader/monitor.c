// SPDX-License-Identifier: (LGPL-2.1 OR BSD-2-Clause)
/* Reading events. */
#include <sys/ioctl.h>
#include <unistd.h>

#include "internal.h"

struct lbm_monitor {
	int fd;
	struct lbm_event event;
	struct lbm_event_objection objections[LBM_MAX_OBJECTIONS];
	size_t filled, taken;
	_Alignas(struct lbm_event_report) char buffer[LBM_MAX_EVENT];
};

_Static_assert(LBM_EVENT_ALLOWED == (int)LBM_FATE_ALLOWED &&
		       LBM_EVENT_DROPPED == (int)LBM_FATE_DROPPED &&
		       LBM_EVENT_AUDITED == (int)LBM_FATE_AUDITED &&
		       LBM_EVENT_MADE_UP == (int)LBM_FATE_MADE_UP,
	       "fates are passed on as they are");

int lbm_monitor_open(struct lbm_kernel *kernel, unsigned int flags, struct lbm_monitor **result)
{
	unsigned long asked = (flags & LBM_WITH_ALLOWED ? LBM_MONITOR_ALLOWED : 0) |
			      (flags & LBM_WITH_PAYLOADS ? LBM_MONITOR_PAYLOADS : 0);
	struct lbm_monitor *monitor;
	int fd;

	if (flags & ~(LBM_WITH_ALLOWED | LBM_WITH_PAYLOADS))
		return lbm_fail(EINVAL, "a monitor has no flags such as %#x", flags);
	fd = ioctl(kernel->fd, LBM_IOC_MONITOR, asked);
	if (fd < 0 && errno == ENXIO)
		return lbm_fail(ENXIO, "a hook cannot be placed; `dmesg` says which");
	if (fd < 0)
		return lbm_fail(errno, "cannot start a monitor: %s", strerror(errno));
	monitor = calloc(1, sizeof(*monitor));
	if (!monitor) {
		close(fd);
		return lbm_fail_memory();
	}
	monitor->fd = fd;
	*result = monitor;
	return 0;
}

void lbm_monitor_close(struct lbm_monitor *monitor)
{
	if (monitor)
		close(monitor->fd);
	free(monitor);
}

int lbm_monitor_fd(const struct lbm_monitor *monitor)
{
	return monitor->fd;
}

static void unpack(struct lbm_monitor *monitor, const struct lbm_event_report *report)
{
	static const char *const directions[] = {
		[0] = "", [LBM_RX] = "rx", [LBM_TX] = "tx", [LBM_BIND] = "bind"
	};
	const struct lbm_summary *about = &report->summary;

	for (size_t i = 0; i < report->objection_count; i++) {
		const struct lbm_objection_report *each = &report->objections[i];

		monitor->objections[i] = (struct lbm_event_objection){ each->filter, each->source,
								       each->reason, each->enforced,
								       each->fault };
	}
	monitor->event = (struct lbm_event){
		.type = report->fate,
		.time = report->time,
		.subsystem = report->subsystem,
		.direction = directions[report->direction],
		.kind = report->kind,
		.device = about->device,
		.id = about->id,
		.name = about->name,
		.detail = about->detail,
		.length = about->length,
		.link_type = report->link_type,
		.frame = (const uint8_t *)&report->objections[report->objection_count],
		.frame_size = report->frame_size,
		.frame_length = report->frame_length,
		.payload_at = report->payload_at,
		.objections = monitor->objections,
		.objection_count = report->objection_count,
	};
}

int lbm_monitor_next(struct lbm_monitor *monitor, const struct lbm_event **event)
{
	const struct lbm_event_report *report;

	if (monitor->taken == monitor->filled) {
		ssize_t size = read(monitor->fd, monitor->buffer, sizeof(monitor->buffer));

		if (size < 0 && errno == EAGAIN)
			return lbm_fail(EAGAIN, "no event is waiting");
		if (size < 0)
			return lbm_fail(errno, "cannot read events: %s", strerror(errno));
		monitor->filled = size;
		monitor->taken = 0;
	}
	report = (const void *)&monitor->buffer[monitor->taken];
	monitor->taken += report->size;
	unpack(monitor, report);
	*event = &monitor->event;
	return 0;
}

int lbm_monitor_lost(const struct lbm_monitor *monitor, uint64_t *lost)
{
	if (ioctl(monitor->fd, LBM_IOC_LOST, lost))
		return lbm_fail(errno, "cannot count the lost events: %s", strerror(errno));
	return 0;
}
