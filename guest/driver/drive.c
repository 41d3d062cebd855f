// SPDX-License-Identifier: GPL-2.0-only
/* Finds the NVMe controller under a file. */

#include <linux/blkdev.h>
#include <linux/pci.h>

#include "drive.h"
#include "guest/abi/pci.h"
#include "nvme.h"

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
	drive->ctrl = ((struct nvme_ns *)disk->private_data)->ctrl;
	return true;
}

bool vba_drive_is_live(struct vba_drive drive)
{
	return nvme_ctrl_state(drive.ctrl) == NVME_CTRL_LIVE;
}
