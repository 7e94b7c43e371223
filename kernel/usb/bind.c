// SPDX-License-Identifier: GPL-2.0
/*
 * LBM_BIND: which interfaces may have a driver, or be claimed through usbfs. The
 * USB core refuses both to one that is not authorized, even as a sibling of the
 * interface being probed. All of this runs under the device's lock.
 */
#include "usb.h"

/* Devices with a refused interface. */
atomic_t lbm_usb_refusals;

struct lbm_usb_question *lbm_usb_question_new(struct lbm_usb_device *device)
{
	struct lbm_usb_question *question = kzalloc(sizeof(*question), GFP_NOIO | __GFP_NOFAIL);

	question->urb = usb_alloc_urb(0, GFP_NOIO | __GFP_NOFAIL);
	question->urb->dev = device->udev;
	question->urb->setup_packet = (u8 *)&question->setup;
	lbm_usb_flow_init(&question->usb, &device->peer);
	question->usb.flow.run.packet = question->urb;
	return question;
}

void lbm_usb_question_free(struct lbm_usb_question *question)
{
	usb_free_urb(question->urb);
	kfree(question);
}

/* Fills the context as for a packet on @ep. */
void lbm_usb_question_pose(struct lbm_usb_question *question, struct usb_host_endpoint *ep,
			   unsigned int dir)
{
	question->urb->ep = ep;
	scoped_guard(spinlock_irqsave, &question->usb.flow.run.peer->lock)
		lbm_usb_flow_prepare(&question->usb.flow, dir);
	question->usb.ctx.time = ktime_get_mono_fast_ns();
}

/* An interface is judged by this, so that the verdict does not depend on what a driver chose. */
const struct usb_interface_descriptor *lbm_usb_default_setting(
	const struct usb_interface *interface)
{
	return &(usb_altnum_to_altsetting(interface, 0) ?: interface->altsetting)->desc;
}

static bool judge(struct lbm_usb_device *device, int index)
{
	struct lbm_usb_question *question = lbm_usb_question_new(device);
	struct lbm_rulings **rulings = &device->rulings[index];
	bool allowed;

	*rulings = *rulings ?: kmalloc(sizeof(**rulings), GFP_NOIO | __GFP_NOFAIL);
	memset(*rulings, 0, sizeof(**rulings));
	lbm_usb_question_pose(question, &device->udev->ep0, LBM_BIND);
	lbm_usb_set_binding(&question->usb.ctx, lbm_usb_default_setting(device->interfaces[index]));
	if (question->usb.ctx.interface_count > LBM_USB_MAX_SETTINGS)
		question->usb.flow.outcome = LBM_UNINSPECTED;
	allowed = lbm_may_bind(&lbm_usb_subsys, &question->usb.flow, device->refused & BIT(index),
			       *rulings);
	lbm_usb_question_free(question);
	return allowed;
}

/* Returns a bit for each interface that is refused. */
static u32 judge_all(struct lbm_usb_device *device)
{
	u32 refused = 0;

	guard(mutex)(&lbm_usb_admission);
	lbm_usb_note_earlier(device);
	if (device->udev->actconfig)
		device->judged_configuration = device->udev->actconfig->desc.bConfigurationValue;
	for_each_interface(device, i)
		if (!judge(device, i))
			refused |= BIT(i);
	lbm_usb_note_use(device, refused);
	return refused;
}

static void set_refused(struct lbm_usb_device *device, u32 refused)
{
	atomic_add(!!refused - !!device->refused, &lbm_usb_refusals);
	WRITE_ONCE(device->refused, refused);
}

static void refuse(struct lbm_usb_device *device, int index)
{
	struct usb_interface *interface = device->interfaces[index];

	if (interface->authorized)
		device->unauthorized |= BIT(index);
	interface->authorized = false;
}

/* Returns whether it can now have a driver that it could not have before. */
static bool admit(struct lbm_usb_device *device, int index)
{
	struct device *dev = &device->interfaces[index]->dev;

	if (dev_get_uevent_suppress(dev) && device_is_registered(dev)) {
		dev_set_uevent_suppress(dev, false);
		kobject_uevent(&dev->kobj, KOBJ_ADD);
	}
	if (!(device->unauthorized & BIT(index)))
		return false;
	device->unauthorized &= ~BIT(index);
	device->interfaces[index]->authorized = true;
	return true;
}

/* Before the first of a configuration's interfaces is announced, and probed. */
void lbm_usb_bind(struct lbm_usb_device *device)
{
	if (!device->udev->parent || device->rulings[0])
		return;
	set_refused(device, judge_all(device));
	for_each_interface(device, i) {
		if (!(device->refused & BIT(i)))
			continue;
		refuse(device, i);
		/* Or the device would still choose a module for udev to load. */
		dev_set_uevent_suppress(&device->interfaces[i]->dev, true);
	}
}

/* One driver may need several interfaces, so all verdicts are in place before any takes effect. */
static void bind_again(struct lbm_usb_device *device)
{
	u32 refused = judge_all(device);
	bool admitted = false;

	for_each_interface(device, i) {
		if (refused & BIT(i))
			refuse(device, i);
		else
			admitted |= admit(device, i);
	}
	/* A driver may say goodbye to its device. */
	set_refused(device, device->refused & refused);
	for_each_interface(device, i) {
		struct usb_interface *interface = device->interfaces[i];

		if ((refused & BIT(i)) && interface->dev.driver)
			usb_driver_release_interface(to_usb_driver(interface->dev.driver),
						     interface);
	}
	set_refused(device, refused);
	for_each_interface(device, i) {
		struct usb_interface *interface = device->interfaces[i];

		/* Once more, since sysfs could authorize it until the line above. */
		if (refused & BIT(i))
			refuse(device, i);
		if (admitted && interface->authorized && device_is_registered(&interface->dev) &&
		    device_attach(&interface->dev) < 0)
			dev_warn(&interface->dev, "no driver took it again\n");
	}
}

static int rebind_device(struct usb_device *udev, void *data)
{
	const int *round = data;
	struct lbm_usb_device *device;
	u8 configuration;

	guard(device)(&udev->dev);
	device = lbm_usb_device_find(udev);
	if (!device || !udev->parent || udev->state == USB_STATE_NOTATTACHED)
		return 0;
	if (device->round == *round)
		return 0;
	device->round = *round;
	scoped_guard(spinlock_irqsave, &device->peer.lock) {
		configuration = device->lost_configuration;
		device->lost_configuration = 0;
	}
	if (!configuration && device->refused)
		configuration = device->judged_configuration;
	if (udev->actconfig)
		bind_again(device);
	else if (configuration && udev->authorized)
		usb_set_configuration(udev, configuration);
	return 0;
}

/* Those in use go first, in their order, so that none is judged by one that is about to go. */
void lbm_usb_rebind(void)
{
	static atomic_t rounds;
	int round = atomic_inc_return(&rounds);
	struct usb_device *udev;
	u64 place = 0;

	while ((udev = lbm_usb_get_next_in_use(&place))) {
		rebind_device(udev, &round);
		usb_put_dev(udev);
	}
	usb_for_each_dev(&round, rebind_device);
}

/*
 * A configuration's interfaces all go together. Unless the device @is_gone, a refusal
 * lasts until the next is judged, or a program could unconfigure it and talk to it.
 */
void lbm_usb_bindings_free(struct lbm_usb_device *device, bool is_gone)
{
	if (!device)
		return;
	if (is_gone)
		set_refused(device, 0);
	lbm_usb_note_use(device, U32_MAX);
	device->unauthorized = 0;
	for (int i = 0; i < USB_MAXINTERFACES; i++) {
		kfree(device->rulings[i]);
		device->rulings[i] = NULL;
	}
}

/*
 * usbfs sends vendor requests, and any to the whole device, without a claim. True
 * if this one is for a refused interface, or for a device that has no other.
 */
bool lbm_usb_is_for_refused(const struct urb *urb)
{
	struct lbm_usb_device *device;
	u32 targets;

	if (urb->ep != &urb->dev->ep0 || !(urb->setup_packet[0] & USB_TYPE_MASK))
		return false;
	device = lbm_usb_device_find(urb->dev);
	if (!device || !READ_ONCE(device->refused))
		return false;

	guard(spinlock_irqsave)(&device->peer.lock);
	targets = lbm_usb_interface_bit(device, urb);
	if (!targets)
		for_each_interface(device, i)
			targets |= BIT(i);
	return !(targets & ~READ_ONCE(device->refused)) &&
	       lbm_verdict(&lbm_usb_subsys, LBM_DROPPED);
}

static void stay_refused(struct usb_interface *interface)
{
}

/* A write to sysfs must not overrule the policy, least of all a locked one. */
void lbm_usb_on_authorize(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			  struct ftrace_regs *regs)
{
	struct usb_interface *interface = lbm_hook_arg(regs, 0);
	struct lbm_usb_device *device = lbm_usb_device_find(interface_to_usbdev(interface));

	if (!device)
		return;
	guard(spinlock_irqsave)(&device->peer.lock);
	for_each_interface(device, i)
		if (device->interfaces[i] == interface && (READ_ONCE(device->refused) & BIT(i)))
			lbm_hook_redirect(regs, stay_refused);
}

/* The USB core configures a device only once. We try again under the next policy. */
void lbm_usb_note_lost_request(const struct urb *urb)
{
	const struct usb_ctrlrequest *setup = (const void *)urb->setup_packet;
	struct lbm_usb_device *device = lbm_usb_device_find(urb->dev);

	if (!device || setup->bRequestType || setup->bRequest != USB_REQ_SET_CONFIGURATION)
		return;
	guard(spinlock_irqsave)(&device->peer.lock);
	device->lost_configuration = le16_to_cpu(setup->wValue);
}
