/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef VBASIM_DRIVER_H
#define VBASIM_DRIVER_H

#include <linux/fs.h>
#include <linux/mmu_notifier.h>

#include "guest/abi/driver.h"

/* iommu.c */

int vba_iommu_init(void);
/* Returns a PASID for the address space, or an error. */
int vba_iommu_bind(struct mm_struct *mm);
/* Makes every request of the PASID fault. */
void vba_iommu_block(u32 pasid);
void vba_iommu_unbind(u32 pasid);
/* Returns once no command can use an earlier translation of the range. Never sleeps. */
void vba_iommu_invalidate(u32 pasid, u64 first, u64 last);

/* context.c */

/* An address space that the IOMMU shares. Its PASID is not reused while references remain. */
struct vba_context {
	struct mmu_notifier notifier;
	u32 pasid;
};

struct vba_context *vba_context_get(void);
void vba_context_put(struct vba_context *context);

/* drive.c */

struct nvme_ctrl;
struct pci_dev;

struct vba_drive {
	struct nvme_ctrl *ctrl;
	struct pci_dev *pci;
};

/* Returns false if the inode is not on one of our drives. */
bool vba_drive_of(struct inode *inode, struct vba_drive *drive);

/* mapping.c */

/* Makes a new mapping one that can be neither split, moved, reprotected nor inherited. */
void vba_fix_vma(struct vm_area_struct *vma);

/* fmap.c */

int vba_fmap(struct file *file, struct vba_fmap *reply);
void vba_revoke(struct inode *inode);

/* queue.c */

int vba_queue_create(struct file *file, struct vba_queue *reply);

#endif
