// SPDX-License-Identifier: GPL-2.0
/* The fields that say which device this is. They hold until it is enumerated again. */
#include <crypto/sha2.h>
#include <linux/base64.h>

#include "usb.h"

static u32 configuration_size(const struct usb_device *udev, int index)
{
	return le16_to_cpu(udev->config[index].desc.wTotalLength);
}

static void write_hash(char text[LBM_USB_HASH_SIZE], const struct usb_device *udev)
{
	size_t size = LBM_USB_HASHED_SIZE;
	u8 digest[SHA256_DIGEST_SIZE];
	u8 *hashed;

	for (int i = 0; i < udev->descriptor.bNumConfigurations; i++)
		size += configuration_size(udev, i);
	hashed = kvmalloc(size, GFP_KERNEL | __GFP_NOFAIL);
	size = lbm_usb_write_hashed(hashed, udev->product ?: "", udev->serial ?: "",
				    &udev->descriptor);
	for (int i = 0; i < udev->descriptor.bNumConfigurations; i++) {
		memcpy(hashed + size, udev->rawdescriptors[i], configuration_size(udev, i));
		size += configuration_size(udev, i);
	}
	sha256(hashed, size, digest);
	kvfree(hashed);
	lbm_base64_encode(digest, sizeof(digest), text);
}

static struct device_attribute *find_attribute(const struct device *dev, const char *name)
{
	for (const struct attribute_group **group = dev->groups; group && *group; group++)
		for (struct attribute **attr = (*group)->attrs; attr && *attr; attr++)
			if (!strcmp((*attr)->name, name))
				return container_of(*attr, struct device_attribute, attr);
	return NULL;
}

static void write_connect_type(struct __lbm_usb *identity, struct device *port, char *page)
{
	struct device_attribute *attribute = find_attribute(port, "connect_type");

	if (attribute && attribute->show(port, attribute, page) > 0)
		strscpy_pad(identity->connect_type, strim(page));
}

/* The peer usb2-port1 is where 2-1 would be, and 2-1-port3 is where 2-1.3 would be. */
static void write_twin_port(struct __lbm_usb *identity, struct device *port, char *page)
{
	struct kernfs_node *link = sysfs_get_dirent(port->kobj.sd, "peer");
	char *hub, *number;

	if (link && kernfs_path(link->symlink.target_kn, page, PAGE_SIZE) > 0) {
		hub = (char *)kbasename(page);
		number = strstr(hub, "-port");
		if (number) {
			size_t root = str_has_prefix(hub, "usb");

			*number = '\0';
			snprintf(identity->twin_port, sizeof(identity->twin_port), "%s%c%s",
				 hub + root, root ? '-' : '.', number + strlen("-port"));
		}
	}
	sysfs_put(link);
}

/* A hub's ports have no peers until its other half is up. They will have the same numbers. */
static void inherit_twin_port(struct __lbm_usb *identity, const struct usb_device *udev)
{
	const struct lbm_usb_device *hub = lbm_usb_device_find(udev->parent);

	if (hub && hub->identity && *hub->identity->twin_port)
		scnprintf(identity->twin_port, sizeof(identity->twin_port), "%s.%u",
			  hub->identity->twin_port, udev->portnum);
}

/* struct usb_port is private to the USB core, so we ask as sysfs would. */
static void describe_port(struct __lbm_usb *identity, const struct usb_device *udev)
{
	char *page = (char *)get_zeroed_page(GFP_KERNEL | __GFP_NOFAIL);
	struct device *port;

	/* A hub keeps its interface for as long as it has devices. */
	snprintf(page, PAGE_SIZE, "%s-port%d", dev_name(&udev->parent->dev), udev->portnum);
	port = device_find_child_by_name(&udev->parent->actconfig->interface[0]->dev, page);
	if (port) {
		write_connect_type(identity, port, page);
		write_twin_port(identity, port, page);
	}
	if (!*identity->twin_port)
		inherit_twin_port(identity, udev);
	put_device(port);
	free_page((unsigned long)page);
}

/* A context with only those fields. A device cannot be judged without them, so this waits. */
struct __lbm_usb *lbm_usb_identify(struct usb_device *udev)
{
	struct __lbm_usb *identity = kzalloc(sizeof(*identity), GFP_KERNEL | __GFP_NOFAIL);

	if (!udev->parent || udev->state == USB_STATE_NOTATTACHED)
		return identity;
	write_hash(identity->hash, udev);
	write_hash(identity->parent_hash, udev->parent);
	describe_port(identity, udev);
	for (int i = 0; i < udev->descriptor.bNumConfigurations; i++)
		lbm_usb_list_interfaces(identity, udev->rawdescriptors[i],
					configuration_size(udev, i));
	return identity;
}
