// SPDX-License-Identifier: GPL-2.0
/* usb/tally: counts and reports what is received, by its first byte. */
#include <lbm_helpers.h>

#include "tally.h"

LBM_PARAM(__u32, peek, 1, "bytes to copy into a key. More than 1 is a bug for the sanitizer");
LBM_HASH(counts, __u8, __u32, ENTRIES);
LBM_LRU_HASH(recent, __u8, __u8, ENTRIES);
LBM_PERCPU_ARRAY(lengths, __u32, 3);
LBM_RINGBUF(sightings, 4096);

static __u64 seen;

LBM_FILTER(usb, tally, LBM_RX | LBM_USB_BULK | LBM_USB_ISOCHRONOUS)
{
	struct sighting *sighting = bpf_ringbuf_reserve(&sightings, sizeof(*sighting), 0);
	__u32 *count;
	__u8 key;

	if (!sighting)
		return lbm_drop("the ring is full");
	*sighting =
		(struct sighting){ ctx->time, ctx->data_length, ctx->number_of_packets, ++seen };
	if (ctx->data_length)
		bpf_ringbuf_submit(sighting, 0);
	else
		bpf_ringbuf_discard(sighting, 0);

	lbm_read(ctx, 0, &key, peek);
	bpf_map_update_elem(&recent, &key, &key, BPF_ANY);
	bpf_map_update_elem(&lengths, &(__u32){ key }, &(__u32){ ctx->data_length }, BPF_ANY);
	bpf_map_update_elem(&counts, &key, &(__u32){ 0 }, BPF_NOEXIST);
	count = bpf_map_lookup_elem(&counts, &key);
	if (!count)
		return lbm_drop(TALLY_REASON);
	++*count;
	return LBM_ALLOW;
}
