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

/* An address space that the IOMMU shares. It has its PASID while references remain. */
struct vba_context {
	struct mmu_notifier notifier;
	unsigned int references;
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
/* It is not during a reset. */
bool vba_drive_is_live(struct vba_drive drive);

/* events.c */

void vba_events_init(void);

/* mapping.c */

int vba_refuse_split(struct vm_area_struct *vma, unsigned long address);
int vba_refuse_move(struct vm_area_struct *vma);
int vba_refuse_protect(struct vm_area_struct *vma, unsigned long start, unsigned long end,
		       unsigned long flags);
#define VBA_FIXED_VM_OPS                                                                           \
	.may_split = vba_refuse_split, .mremap = vba_refuse_move, .mprotect = vba_refuse_protect

/* Makes a new mapping one that can be neither split, moved, reprotected nor inherited. */
void vba_fix_vma(struct vm_area_struct *vma, const struct vm_operations_struct *ops);

/* usage.c */

enum vba_usage {
	VBA_PASIDS,
	VBA_QUEUES,
	VBA_ATTACHMENTS,
	VBA_SHARED_PAGES,
	VBA_TABLE_PAGES,
	VBA_COLD_FMAPS,
	VBA_REVOCATIONS,
	VBA_ASYNC_REQUESTS,
	VBA_MEMORY_MAPS,
	VBA_METADATA_BYTES,
	VBA_CHANNELS,
	VBA_RECORDS,
	VBA_EVICTIONS,
	VBA_MERGES,
	VBA_UPDATE_TICKS,
	VBA_MEDIATED_SUBMITS,
	VBA_MEDIATED_POLLS,
	VBA_USAGE_COUNT,
};

extern struct device_attribute dev_attr_usage;
void vba_count(enum vba_usage what, long change);

#endif
