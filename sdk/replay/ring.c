// SPDX-License-Identifier: GPL-2.0
/* A ring buffer that fills when the kernel's would. Records lie apart, for the sanitizers. */
#include "ring.h"

#include <lbm/native_maps.h>

struct ring_record {
	enum { RESERVED, SUBMITTED, DISCARDED } state;
	u32 size;
	_Alignas(8) u8 bytes[];
};

static u64 room_for(u64 size)
{
	return (size + BPF_RINGBUF_HDR_SZ + 7) / 8 * 8;
}

/* The kernel's ring is never quite full, and a discarded record stays until it is read. */
void *ring_reserve(struct ring *ring, u64 size)
{
	struct ring_record *record;

	if (size >= ring->size || ring->used + room_for(size) >= ring->size)
		return NULL;
	record = g_malloc0(sizeof(*record) + size);
	record->size = size;
	ring->used += room_for(size);
	g_queue_push_tail(&ring->records, record);
	return record->bytes;
}

static struct ring_record *record_of(void *bytes)
{
	return (struct ring_record *)bytes - 1;
}

void lbm_ringbuf_submit(void *bytes, u64 flags)
{
	record_of(bytes)->state = SUBMITTED;
}

void lbm_ringbuf_discard(void *bytes, u64 flags)
{
	record_of(bytes)->state = DISCARDED;
}

long ring_drain(struct ring *ring, ring_reader *read, void *context)
{
	struct ring_record *record;
	long count = 0;

	while ((record = g_queue_peek_head(&ring->records)) && record->state != RESERVED) {
		g_queue_pop_head(&ring->records);
		ring->used -= room_for(record->size);
		if (record->state == SUBMITTED) {
			read(context, record->bytes, record->size);
			count++;
		}
		g_free(record);
	}
	return count;
}

void ring_clear(struct ring *ring)
{
	g_queue_clear_full(&ring->records, g_free);
	ring->used = 0;
}
