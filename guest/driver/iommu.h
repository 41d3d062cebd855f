/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef VBASIM_IOMMU_H
#define VBASIM_IOMMU_H

#include <linux/types.h>

int vba_iommu_init(void);

/* Returns a new PASID for the current process's address space, or an error. */
int vba_iommu_bind(void);

/* Makes every request of the PASID fault. */
void vba_iommu_block(u32 pasid);

/* Blocks the PASID, and frees it. */
void vba_iommu_unbind(u32 pasid);

/* Returns once no command can use an earlier translation of the range. It never sleeps. */
void vba_iommu_invalidate(u32 pasid, u64 first, u64 last);

#endif
