// SPDX-License-Identifier: GPL-2.0
#include "ahead.h"

#include <pthread.h>
#include <signal.h>

#define BATCHES 4
#define BATCH_FRAMES 4096
#define BATCH_BYTES (512 << 10)

struct batch {
	struct frame frames[BATCH_FRAMES];
	u8 bytes[BATCH_BYTES];
	size_t count;
	bool last;
};

struct ahead {
	struct capture *capture;
	pthread_t thread;
	GAsyncQueue *empty, *full;
	struct batch *batches, *current;
	size_t taken; /* of the current batch's frames */
};

/* Returns whether its last frame, too large to copy, is still in the capture's own buffer. */
static bool fill_batch(struct batch *batch, struct capture *capture)
{
	size_t used = 0;

	batch->count = 0;
	while (batch->count < BATCH_FRAMES && used < BATCH_BYTES / 2) {
		struct frame *frame = &batch->frames[batch->count];

		if (!capture_next(capture, frame)) {
			batch->last = true;
			break;
		}
		batch->count++;
		if (frame->size > BATCH_BYTES - used)
			return true;
		if (frame->bytes)
			frame->bytes = memcpy(batch->bytes + used, frame->bytes, frame->size);
		used += (frame->size + 7) & ~7;
	}
	return false;
}

static void wait_until_all_are_judged(struct ahead *ahead)
{
	for (size_t i = 0; i < BATCHES; i++)
		g_async_queue_pop(ahead->empty);
	for (size_t i = 0; i < BATCHES; i++)
		g_async_queue_push(ahead->empty, &ahead->batches[i]);
}

static void *read_batches(void *argument)
{
	struct ahead *ahead = argument;
	sigset_t all;

	/* The guard's signals are about the thread that runs the filters. */
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	for (bool last = false; !last;) {
		struct batch *batch = g_async_queue_pop(ahead->empty);
		bool lends_frame = fill_batch(batch, ahead->capture);

		last = batch->last;
		g_async_queue_push(ahead->full, batch);
		if (lends_frame)
			wait_until_all_are_judged(ahead);
	}
	return NULL;
}

struct ahead *ahead_start(struct capture *capture)
{
	struct ahead *ahead = g_new(struct ahead, 1);
	int err;

	*ahead = (struct ahead){ capture, .empty = g_async_queue_new(), .full = g_async_queue_new(),
				 .batches = g_new0(struct batch, BATCHES) };
	for (size_t i = 0; i < BATCHES; i++)
		g_async_queue_push(ahead->empty, &ahead->batches[i]);
	err = pthread_create(&ahead->thread, NULL, read_batches, ahead);
	if (err)
		die("cannot start a thread: %s", strerror(err));
	/* A thread that is still starting makes system calls that the guard would refuse. */
	ahead->current = g_async_queue_pop(ahead->full);
	return ahead;
}

static void finish(struct ahead *ahead)
{
	pthread_join(ahead->thread, NULL);
	g_async_queue_unref(ahead->empty);
	g_async_queue_unref(ahead->full);
	g_free(ahead->batches);
	g_free(ahead);
}

bool ahead_next(struct ahead *ahead, struct frame *frame)
{
	while (ahead->taken == ahead->current->count) {
		if (ahead->current->last) {
			finish(ahead);
			return false;
		}
		g_async_queue_push(ahead->empty, ahead->current);
		ahead->current = g_async_queue_pop(ahead->full);
		ahead->taken = 0;
	}
	*frame = ahead->current->frames[ahead->taken++];
	return true;
}
