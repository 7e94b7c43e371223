/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LBM_USB_PRIVATE_H
#define LBM_USB_PRIVATE_H

#include <linux/hashtable.h>
#include <linux/usb.h>
#include <linux/usb/hcd.h>

#include "lbm_dispatch.h"
#include "packet.h"

#if IS_MODULE(CONFIG_USB)
#define USBCORE(symbol) "usbcore:" symbol
#else
#define USBCORE(symbol) symbol
#endif

#define LBM_USB_FLOW_BITS 10

/* One kind and direction of packet on an endpoint. It lives as long as its device. */
struct lbm_usb_flow {
	struct lbm_flow flow;
	struct hlist_node hashed;
	unsigned long key;
	struct __lbm_usb ctx;
	struct list_head node;
	struct rcu_head rcu;
};

extern struct lbm_subsys lbm_usb_subsys;

/* device.c */
extern DECLARE_HASHTABLE(lbm_usb_flows, LBM_USB_FLOW_BITS);

struct lbm_flow *lbm_usb_flow_create(const void *urb, unsigned int dir);
bool lbm_usb_flow_prepare(struct lbm_flow *flow, unsigned int dir);
void lbm_usb_fill_interface(struct lbm_flow *flow);
const struct device *lbm_usb_interface_of(const struct urb *urb, bool *is_uas);
void *lbm_usb_driver_data(struct lbm_run *run, const char *driver);
int lbm_usb_devices_init(void);
void lbm_usb_devices_exit(void);

/* hooks.c */
int lbm_usb_filter_tx(void *urb);
int lbm_usb_filter_rx(void *urb);
int lbm_usb_arm(void);
void lbm_usb_disarm(void);

/* drop.c */
void lbm_usb_unmap(struct urb *urb);
bool lbm_usb_drop_completion(struct urb *urb);
void lbm_usb_drop_held(struct urb *urb);
int lbm_usb_drop_submission(struct urb *urb, gfp_t flags);

/* hold.c */
int lbm_usb_hold(struct urb *urb);
void lbm_usb_hold_completion(struct urb *urb);
void lbm_usb_unlink_held(struct urb *urb, int status);
bool lbm_usb_holding(void);
void lbm_usb_release_held(void);
int lbm_usb_hold_init(void);
void lbm_usb_hold_exit(void);

/* uas.c */
void lbm_usb_uas_give_up(struct urb *urb, const struct device *interface, bool transferred);

/* usbfs.c */
extern usb_complete_t lbm_usb_usbfs_complete;

bool lbm_usb_wants_copy(const struct urb *urb);
int lbm_usb_submit_copy(struct urb *urb, gfp_t flags);

/* trial.c */
int lbm_usb_try(const struct lbm_policy *policy, struct lbm_peer *peer, void *packet, size_t size);

static __always_inline struct lbm_usb_flow *to_usb_flow(struct lbm_flow *flow)
{
	return container_of(flow, struct lbm_usb_flow, flow);
}

static_assert(sizeof(struct usb_host_endpoint) >= LBM_LISTS_PER_SUBSYS);

/* Each setting has its own endpoint structs, so a change of setting is a new flow. */
static __always_inline unsigned long lbm_usb_flow_key(const struct urb *urb, size_t slot)
{
	return (unsigned long)urb->ep + slot;
}

static __always_inline struct lbm_flow *lbm_usb_flow_find(const void *urb, size_t slot)
{
	unsigned long key = lbm_usb_flow_key(urb, slot);
	struct lbm_usb_flow *flow;

	hash_for_each_possible_rcu(lbm_usb_flows, flow, hashed, key)
		if (likely(flow->key == key))
			return &flow->flow;
	return NULL;
}

/* The endpoint decides: the USB core only warns of a pipe that claims another type. */
static __always_inline size_t lbm_usb_kind(const void *pkt)
{
	const struct urb *urb = pkt;

	return lbm_usb_kind_of(usb_endpoint_type(&urb->ep->desc), urb);
}

static inline void lbm_usb_flow_init(struct lbm_usb_flow *flow, struct lbm_peer *peer)
{
	flow->flow.run = (struct lbm_run){
		.ctx = &flow->ctx,
		.readable = U32_MAX,
		.copy = lbm_usb_copy,
		.peer = peer,
	};
}

#endif
