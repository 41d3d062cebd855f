// SPDX-License-Identifier: GPL-2.0-only
/* Gives each address space a PASID, and keeps the IOMMU's caches true to its page tables. */

#include <linux/sched.h>
#include <linux/slab.h>

#include "driver.h"

static struct vba_context *to_context(struct mmu_notifier *notifier)
{
	return container_of(notifier, struct vba_context, notifier);
}

static struct mmu_notifier *context_alloc(struct mm_struct *mm)
{
	struct vba_context *context = kzalloc(sizeof(*context), GFP_KERNEL);
	int pasid = context ? vba_iommu_bind(mm) : -ENOMEM;

	if (pasid < 0) {
		kfree(context);
		return ERR_PTR(pasid);
	}
	context->pasid = pasid;
	return &context->notifier;
}

static void context_free(struct mmu_notifier *notifier)
{
	vba_iommu_unbind(to_context(notifier)->pasid);
	kfree(to_context(notifier));
}

/* The process is exiting, and its page tables are about to go. */
static void context_release(struct mmu_notifier *notifier, struct mm_struct *mm)
{
	vba_iommu_block(to_context(notifier)->pasid);
}

static void context_invalidate(struct mmu_notifier *notifier, struct mm_struct *mm,
			       unsigned long start, unsigned long end)
{
	vba_iommu_invalidate(to_context(notifier)->pasid, start, end - 1);
}

static const struct mmu_notifier_ops context_ops = {
	.alloc_notifier = context_alloc,
	.free_notifier = context_free,
	.release = context_release,
	.arch_invalidate_secondary_tlbs = context_invalidate,
};

struct vba_context *vba_context_get(void)
{
	struct mmu_notifier *notifier = mmu_notifier_get(&context_ops, current->mm);

	return IS_ERR(notifier) ? ERR_CAST(notifier) : to_context(notifier);
}

void vba_context_put(struct vba_context *context)
{
	mmu_notifier_put(&context->notifier);
}
