// SPDX-License-Identifier: GPL-2.0
/* A captured packet, made into a URB again for a trial policy. */
#include "usb.h"

struct trial_flow {
	struct lbm_usb_flow usb;
	const struct __lbm_usb *given;
};

static bool prepare(struct lbm_flow *flow, unsigned int dir)
{
	struct trial_flow *trial = container_of(flow, struct trial_flow, usb.flow);

	trial->usb.ctx = *trial->given;
	return false;
}

static bool fill(struct lbm_flow *flow, void *urb, unsigned int dir, u32 needs)
{
	return lbm_usb_fill(&to_usb_flow(flow)->ctx, &flow->run, needs);
}

static const struct lbm_path path = { .prepare = prepare, .fill = fill };

static void build_urb(struct urb *urb, struct lbm_usb_trial *packet)
{
	struct __lbm_usb *ctx = &packet->ctx;

	urb->context = packet;
	urb->unlinked = ctx->status;
	urb->transfer_flags = ctx->transfer_flags;
	urb->transfer_buffer = &packet->frames[ctx->number_of_packets];
	urb->transfer_buffer_length = ctx->transfer_buffer_length;
	urb->actual_length = ctx->actual_length;
	urb->setup_packet = ctx->request;
	urb->stream_id = ctx->stream_id;
	urb->start_frame = ctx->start_frame;
	urb->number_of_packets = ctx->number_of_packets;
	urb->interval = ctx->interval;
	urb->error_count = ctx->error_count;
	for (int i = 0; i < ctx->number_of_packets; i++)
		urb->iso_frame_desc[i] = packet->frames[i];
}

static bool packet_valid(const struct lbm_usb_trial *packet, size_t size)
{
	const struct __lbm_usb *ctx = &packet->ctx;

	return size >= sizeof(*packet) && !packet->reserved && ctx->pipe <= LBM_USB_PIPE_BULK &&
	       (ctx->direction == LBM_RX || ctx->direction == LBM_TX ||
		ctx->direction == LBM_BIND) &&
	       (u32)ctx->number_of_packets <= LBM_USB_MAX_TRIAL_FRAMES &&
	       size == size_add(struct_size(packet, frames, ctx->number_of_packets),
				packet->captured);
}

int lbm_usb_try(const struct lbm_policy *policy, struct lbm_peer *peer, void *data, size_t size)
{
	struct trial_flow *trial __free(kfree) = NULL;
	struct lbm_usb_trial *packet = data;
	const struct __lbm_usb *ctx = &packet->ctx;
	struct urb *urb __free(kfree) = NULL;
	const struct lbm_list *list;
	int outcome;

	if (!packet_valid(packet, size))
		return -EINVAL;
	trial = kzalloc(sizeof(*trial), GFP_KERNEL);
	urb = kzalloc(struct_size(urb, iso_frame_desc, ctx->number_of_packets), GFP_KERNEL);
	if (!trial || !urb)
		return -ENOMEM;

	build_urb(urb, packet);
	list = lbm_policy_list(policy, &lbm_usb_subsys, lbm_usb_kind_of_pipe(ctx->pipe, urb),
			       ctx->direction);
	if (!list)
		return LBM_PASSED;
	trial->given = ctx;
	lbm_usb_flow_init(&trial->usb, peer);
	trial->usb.flow.run.readable =
		lbm_usb_readable(urb, ctx->pipe, ctx->direction, packet->captured);
	lbm_read_lock();
	this_cpu_inc(*list->packets);
	outcome = lbm_inspect(&path, list, &trial->usb.flow, ctx->direction, urb);
	lbm_read_unlock();
	return outcome;
}
