// SPDX-License-Identifier: GPL-2.0
/* Counts each USB device's transfers, and drops none. library/talkers.c prints the counts. */
#include <lbm_helpers.h>

#include "library/talkers.h"

LBM_HASH(transfers, struct talker, __u64, 256);

LBM_FILTER(usb, count_packets, LBM_RX)
{
	struct talker talker = { ctx->idVendor, ctx->idProduct };
	__u64 *count, zero = 0;

	bpf_map_update_elem(&transfers, &talker, &zero, BPF_NOEXIST);
	count = bpf_map_lookup_elem(&transfers, &talker);
	if (count)
		__sync_fetch_and_add(count, 1);
	return LBM_ALLOW;
}
