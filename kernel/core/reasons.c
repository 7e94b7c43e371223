// SPDX-License-Identifier: GPL-2.0
/* A filter's drops, counted by their reason. For rules that is the rule's name. */
#include <linux/hash.h>

#include "core.h"

/* A reason is a constant, so its address names it. Once the table is full, new ones go uncounted. */
void lbm_count_reason(struct lbm_filter *filter, const char *reason)
{
	u32 first = hash_ptr(reason, ilog2(LBM_MAX_REASONS));

	for (u32 i = 0; reason && i < LBM_MAX_REASONS; i++) {
		struct lbm_reason *slot = &filter->reasons[(first + i) % LBM_MAX_REASONS];
		const char *owner = READ_ONCE(slot->text) ?: cmpxchg(&slot->text, NULL, reason);

		if (!owner || owner == reason) {
			atomic64_inc(&slot->dropped);
			return;
		}
	}
}

void lbm_copy_reason(char to[LBM_TEXT_SIZE], const char *reason)
{
	if (reason)
		memcpy(to, reason, lbm_reason_length(reason));
}

/* @report starts as zeros. */
void lbm_report_reasons(const struct lbm_filter *filter, struct lbm_filter_report *report)
{
	lbm_copy_reason(report->last_reason, READ_ONCE(filter->last_reason));
	for (u32 i = 0; i < LBM_MAX_REASONS; i++) {
		struct lbm_reason_report *to = &report->reasons[report->reason_count];
		const char *text = READ_ONCE(filter->reasons[i].text);

		if (!text)
			continue;
		lbm_copy_reason(to->text, text);
		to->dropped = atomic64_read(&filter->reasons[i].dropped);
		report->reason_count++;
	}
}
