// SPDX-License-Identifier: GPL-2.0
/*
 * Dropped requests to read. Refusing one would make some drivers spin, and
 * others stop polling until the device is plugged in again. So we accept it,
 * keep it from the device, and complete it empty a little later. drop.c says
 * why the uas driver's other drops come here too.
 *
 * A held URB is in the state of one that the controller has finished and not
 * yet given back: in use, but on no endpoint's list. The controller finds nothing
 * to unlink, and usb_kill_urb() waits for us.
 */
#include "usb.h"

#define HOLD_TIME (HZ / 10)

static void release_all(struct work_struct *work);

static LIST_HEAD(held);
static DEFINE_SPINLOCK(held_lock);
static unsigned int held_count; /* includes those being given back */
static DECLARE_DELAYED_WORK(release_work, release_all);
static struct workqueue_struct *release_queue;

/* The checks that the USB core would have made. */
static int refusal(const struct urb *urb)
{
	if (!list_empty(&urb->urb_list))
		return -EBUSY;
	if (atomic_read(&urb->reject))
		return -EPERM;
	if (!urb->ep->enabled)
		return -ENOENT;
	return urb->dev->can_submit ? 0 : -EHOSTUNREACH;
}

static void add(struct urb *urb)
{
	list_add_tail(&urb->urb_list, &held);
	held_count++;
	queue_delayed_work(release_queue, &release_work, HOLD_TIME);
}

int lbm_usb_hold(struct urb *urb)
{
	int err;

	guard(spinlock_irqsave)(&held_lock);
	err = refusal(urb);
	if (err)
		return err;
	usb_get_urb(urb);
	atomic_inc(&urb->use_count);
	urb->unlinked = 0;
	add(urb);
	return 0;
}

/* Runs in place of __usb_hcd_giveback_urb(). */
void lbm_usb_hold_completion(struct urb *urb)
{
	urb->hcpriv = NULL;
	guard(spinlock_irqsave)(&held_lock);
	add(urb);
}

/* The lock also orders usb_kill_urb() against lbm_usb_hold(): one sees the other. */
void lbm_usb_unlink_held(struct urb *urb, int status)
{
	struct urb *each;

	guard(spinlock_irqsave)(&held_lock);
	list_for_each_entry(each, &held, urb_list) {
		if (each == urb) {
			urb->unlinked = status;
			mod_delayed_work(release_queue, &release_work, 0);
		}
	}
}

static void give_back(struct urb *urb)
{
	if (!urb->unlinked && refusal(urb))
		urb->unlinked = atomic_read(&urb->reject) ? -ENOENT : -ESHUTDOWN;
	lbm_usb_drop_held(urb);

	local_bh_disable();
	local_irq_disable();
	usb_hcd_giveback_urb(bus_to_hcd(urb->dev->bus), urb, 0);
	local_irq_enable();
	local_bh_enable();
}

static void release_all(struct work_struct *work)
{
	struct urb *urb, *next;
	LIST_HEAD(due);

	scoped_guard(spinlock_irq, &held_lock)
		list_splice_init(&held, &due);
	list_for_each_entry_safe(urb, next, &due, urb_list) {
		list_del_init(&urb->urb_list);
		give_back(urb);
		scoped_guard(spinlock_irq, &held_lock)
			held_count--;
	}
}

bool lbm_usb_holding(void)
{
	guard(spinlock_irqsave)(&held_lock);
	return held_count;
}

/* Gives back, now, every URB that is held. */
void lbm_usb_release_held(void)
{
	flush_delayed_work(&release_work);
}

int lbm_usb_hold_init(void)
{
	/* A disk's error handling may wait for us. */
	release_queue = alloc_ordered_workqueue(KBUILD_MODNAME, WQ_MEM_RECLAIM);
	return release_queue ? 0 : -ENOMEM;
}

void lbm_usb_hold_exit(void)
{
	destroy_workqueue(release_queue);
}
