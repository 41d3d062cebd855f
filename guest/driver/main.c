// SPDX-License-Identifier: GPL-2.0-only
/* BypassD's kernel side: fmap() and queues for processes, as ioctls on ext4 files. */

#include <linux/ext4_direct.h>
#include <linux/module.h>
#include <linux/uaccess.h>

#include "driver.h"

static long vba_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	union {
		struct vba_fmap fmap;
		struct vba_queue queue;
	} reply;
	int err;

	/* A reply that could not be delivered would strand its mapping. */
	if (cmd != VBA_IOC_FMAP && cmd != VBA_IOC_QUEUE)
		return -ENOTTY;
	if (clear_user((void __user *)arg, _IOC_SIZE(cmd)))
		return -EFAULT;

	memset(&reply, 0, sizeof(reply));
	if (cmd == VBA_IOC_FMAP)
		err = vba_fmap(file, &reply.fmap);
	else
		err = vba_queue_create(file, &reply.queue);
	if (err)
		return err;
	return copy_to_user((void __user *)arg, &reply, _IOC_SIZE(cmd)) ? -EFAULT : 0;
}

static const struct ext4_direct_ops vba_ext4_ops = {
	.ioctl = vba_ioctl,
	.revoke = vba_revoke,
};

static int __init vba_init(void)
{
	int err = vba_iommu_init();

	if (!err)
		ext4_direct_register(&vba_ext4_ops);
	return err;
}
module_init(vba_init);

MODULE_DESCRIPTION("Direct access to files through virtual block addresses");
MODULE_LICENSE("GPL");
