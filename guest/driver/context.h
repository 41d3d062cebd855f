/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef VBASIM_CONTEXT_H
#define VBASIM_CONTEXT_H

#include <linux/mmu_notifier.h>

/* An address space that the IOMMU shares. It keeps its PASID while it has references. */
struct vba_context {
	struct mmu_notifier notifier;
	/*
	 * Protects the next two. The notifier has a count too, but Linux frees a notifier only
	 * after a grace period, and the PASID must be free at once.
	 */
	struct mutex lock;
	unsigned int references;
	u32 pasid;
};

/* Returns a reference to the current process's context, or an error pointer. */
struct vba_context *vba_context_get(void);
void vba_context_put(struct vba_context *context);

#endif
