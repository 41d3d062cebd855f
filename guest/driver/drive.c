// SPDX-License-Identifier: GPL-2.0-only
/* Finds the NVMe controller and the namespace under a file. */

#include <linux/blkdev.h>
#include <linux/pci.h>

#include "drive.h"
#include "guest/abi/control.h"
#include "guest/abi/pci.h"
#include "nvme.h"

static struct nvme_ns *namespace_under(const struct inode *inode)
{
	return inode->i_sb->s_bdev->bd_disk->private_data;
}

bool vba_drive_of(struct inode *inode, struct vba_drive *drive)
{
	struct gendisk *disk = inode->i_sb->s_bdev->bd_disk;
	struct device *controller = disk_to_dev(disk)->parent;
	struct device *function = controller ? controller->parent : NULL;

	if (!function || !dev_is_pci(function))
		return false;
	drive->pci = to_pci_dev(function);
	if (drive->pci->vendor != VBA_PCI_VENDOR || drive->pci->device != VBA_PCI_SSD)
		return false;
	drive->ctrl = namespace_under(inode)->ctrl;
	return true;
}

u32 vba_namespace_of(const struct inode *inode)
{
	return namespace_under(inode)->head->ns_id;
}

u64 vba_first_block_of(const struct inode *inode)
{
	struct block_device *device = inode->i_sb->s_bdev;
	sector_t before = (vba_namespace_of(inode) - 1) * get_capacity(device->bd_disk);

	return (before + get_start_sect(device)) >> PAGE_SECTORS_SHIFT;
}

unsigned int vba_tenant_of_device(const struct block_device *device)
{
	const struct nvme_ns *namespace = device->bd_disk->private_data;

	/* The guest's kernel has no other kind of block device. */
	return (namespace->head->ns_id - 1) % VBA_MAX_TENANTS;
}

bool vba_drive_is_live(struct vba_drive drive)
{
	return nvme_ctrl_state(drive.ctrl) == NVME_CTRL_LIVE;
}
