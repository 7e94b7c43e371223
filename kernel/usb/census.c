// SPDX-License-Identifier: GPL-2.0
/* The attached devices and their interfaces, with what the filters make of each. */
#include "usb.h"

struct survey {
	struct lbm_census *census;
	struct lbm_usb_device *device;
	struct lbm_usb_question *question;
	struct lbm_part_report part;
};

static void foresee(struct survey *survey, struct usb_host_endpoint *ep, bool whole_packet)
{
	struct lbm_usb_question *question = survey->question;
	struct lbm_usb_flow *usb = &question->usb;

	for (unsigned int dir = LBM_RX; dir <= LBM_TX; dir++) {
		lbm_usb_question_pose(question, ep, dir);
		if (whole_packet)
			lbm_usb_fill(&usb->ctx, &usb->flow.run, LBM_USB_NEED_SETUP);
		lbm_foresee(&lbm_usb_subsys, &usb->flow, lbm_usb_kind(question->urb), dir,
			    whole_packet, &survey->part.rulings);
	}
}

/* Of the whole device if @interface is NULL. */
static int add_part(struct survey *survey, struct usb_interface *interface)
{
	struct __lbm_usb *ctx = &survey->question->usb.ctx;
	int err;

	lbm_usb_question_pose(survey->question, &survey->device->udev->ep0, LBM_BIND);
	if (interface)
		lbm_usb_set_interface(ctx, lbm_usb_default_setting(interface),
				      interface->dev.driver ? interface->dev.driver->name : "");
	memcpy(survey->part.context, ctx, sizeof(*ctx));
	err = lbm_census_add(survey->census, &survey->part);
	memset(&survey->part, 0, sizeof(survey->part));
	return err;
}

static int add_whole(struct survey *survey)
{
	struct usb_device *udev = survey->device->udev;
	u8 configuration = READ_ONCE(survey->device->lost_configuration);

	if (!udev->authorized)
		survey->part.flags |= LBM_PART_UNAUTHORIZED;
	if (configuration && !udev->actconfig) {
		survey->part.flags |= LBM_PART_STALLED;
		survey->question->setup.bRequest = USB_REQ_SET_CONFIGURATION;
		survey->question->setup.wValue = cpu_to_le16(configuration);
		foresee(survey, &udev->ep0, true);
	}
	return add_part(survey, NULL);
}

static int add_interface(struct survey *survey, int index)
{
	const struct lbm_usb_device *device = survey->device;
	struct usb_interface *interface = device->interfaces[index];
	const struct usb_host_interface *setting = interface->cur_altsetting;

	if (device->refused & BIT(index))
		survey->part.flags |= LBM_PART_REFUSED;
	if (!interface->authorized && !(device->unauthorized & BIT(index)))
		survey->part.flags |= LBM_PART_UNAUTHORIZED;
	if (device->rulings[index])
		survey->part.rulings = *device->rulings[index];
	for (int i = 0; i < setting->desc.bNumEndpoints; i++)
		foresee(survey, &setting->endpoint[i], false);
	return add_part(survey, interface);
}

static int add_device(struct usb_device *udev, void *data)
{
	struct survey *survey = data;
	int err = usb_lock_device_interruptible(udev);

	if (err)
		return err;
	survey->device = lbm_usb_device_find(udev);
	if (survey->device && udev->parent && udev->state != USB_STATE_NOTATTACHED) {
		survey->question = lbm_usb_question_new(survey->device);
		err = add_whole(survey);
		for_each_interface(survey->device, i)
			err = err ?: add_interface(survey, i);
		lbm_usb_question_free(survey->question);
	}
	usb_unlock_device(udev);
	return err;
}

int lbm_usb_take_census(struct lbm_census *census)
{
	struct survey *survey __free(kfree) = kzalloc(sizeof(*survey), GFP_KERNEL);

	if (!survey)
		return -ENOMEM;
	survey->census = census;
	return usb_for_each_dev(survey, add_device);
}
