// SPDX-License-Identifier: GPL-2.0
/*
 * For the guest of `lbm vm`: each open of /dev/stream_nci is an NCI controller,
 * until it is closed. Both ways, a packet follows its size as a little-endian
 * 16-bit number, so plain pipes can carry it, and its own header may lie.
 */
#include <linux/kfifo.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/unaligned.h>
#include <net/nfc/nci_core.h>

#define PREFIX sizeof(__le16)
#define PROTOCOLS (NFC_PROTO_MIFARE_MASK | NFC_PROTO_ISO14443_MASK | NFC_PROTO_NFC_DEP_MASK)

struct controller {
	struct nci_dev *ndev;
	struct mutex lock; /* of both buffers */
	wait_queue_head_t readable;
	DECLARE_KFIFO(sent, u8, SZ_64K);
	size_t filled;
	u8 incoming[PREFIX + U16_MAX];
};

static int switch_power(struct nci_dev *ndev)
{
	return 0;
}

static int send_packet(struct nci_dev *ndev, struct sk_buff *skb)
{
	struct controller *controller = nci_get_drvdata(ndev);
	__le16 size = cpu_to_le16(skb->len);
	bool fits;

	guard(mutex)(&controller->lock);
	fits = kfifo_avail(&controller->sent) >= PREFIX + skb->len;
	if (fits) {
		kfifo_in(&controller->sent, (u8 *)&size, PREFIX);
		kfifo_in(&controller->sent, skb->data, skb->len);
		wake_up_interruptible(&controller->readable);
	}
	consume_skb(skb);
	return fits ? 0 : -ENOBUFS;
}

static const struct nci_ops nci_ops = {
	.open = switch_power,
	.close = switch_power,
	.send = send_packet,
};

static ssize_t stream_read(struct file *file, char __user *to, size_t size, loff_t *position)
{
	struct controller *controller = file->private_data;
	unsigned int copied;

	if (wait_event_interruptible(controller->readable, !kfifo_is_empty(&controller->sent)))
		return -ERESTARTSYS;
	guard(mutex)(&controller->lock);
	if (kfifo_to_user(&controller->sent, to, size, &copied))
		return -EFAULT;
	return copied;
}

/* Of the prefix, or once that is whole, of the packet. */
static size_t missing_bytes(const struct controller *controller)
{
	size_t size = controller->filled < PREFIX ? 0 : get_unaligned_le16(controller->incoming);

	return PREFIX + size - controller->filled;
}

/* Takes at most the rest of one packet. */
static ssize_t stream_write(struct file *file, const char __user *from, size_t size,
			    loff_t *position)
{
	struct controller *controller = file->private_data;
	struct sk_buff *skb;

	guard(mutex)(&controller->lock);
	size = min(size, missing_bytes(controller));
	if (copy_from_user(controller->incoming + controller->filled, from, size))
		return -EFAULT;
	controller->filled += size;
	if (missing_bytes(controller))
		return size;

	skb = alloc_skb(controller->filled, GFP_KERNEL);
	if (skb) {
		skb_put_data(skb, controller->incoming + PREFIX, controller->filled - PREFIX);
		nci_recv_frame(controller->ndev, skb);
	}
	controller->filled = 0;
	return skb ? size : -ENOMEM;
}

static int stream_nci_open(struct inode *inode, struct file *file)
{
	struct controller *controller __free(kvfree) = kvzalloc(sizeof(*controller), GFP_KERNEL);
	int err;

	if (!controller)
		return -ENOMEM;
	mutex_init(&controller->lock);
	init_waitqueue_head(&controller->readable);
	INIT_KFIFO(controller->sent);
	controller->ndev = nci_allocate_device(&nci_ops, PROTOCOLS, 0, 0);
	if (!controller->ndev)
		return -ENOMEM;
	nci_set_drvdata(controller->ndev, controller);
	err = nci_register_device(controller->ndev);
	if (err) {
		nci_free_device(controller->ndev);
		return err;
	}
	file->private_data = no_free_ptr(controller);
	return stream_open(inode, file);
}

static int stream_release(struct inode *inode, struct file *file)
{
	struct controller *controller = file->private_data;

	nci_unregister_device(controller->ndev);
	nci_free_device(controller->ndev);
	kvfree(controller);
	return 0;
}

/* The N of nfcN, as the `index:` in the file's fdinfo. */
static void stream_show_fdinfo(struct seq_file *out, struct file *file)
{
	const struct controller *controller = file->private_data;

	seq_printf(out, "index:\t%d\n", controller->ndev->nfc_dev->idx);
}

static const struct file_operations file_ops = {
	.owner = THIS_MODULE,
	.open = stream_nci_open,
	.release = stream_release,
	.read = stream_read,
	.write = stream_write,
	.show_fdinfo = stream_show_fdinfo,
};

static struct miscdevice stream_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = KBUILD_MODNAME,
	.fops = &file_ops,
};

module_misc_device(stream_device);
MODULE_DESCRIPTION("NCI controllers whose packets are a byte stream");
MODULE_LICENSE("GPL");
