// SPDX-License-Identifier: GPL-2.0-only
/* Gives each address space a PASID, and keeps the IOMMU's caches true to its page tables. */

#include <linux/sched.h>
#include <linux/slab.h>

#include "context.h"
#include "iommu.h"

/*
 * Protects each context's PASID and count of references. The notifier has a count too, but Linux
 * frees a notifier only after a grace period, and the PASID must be free at once.
 */
static DEFINE_MUTEX(pasid_lock);

static struct vba_context *to_context(struct mmu_notifier *notifier)
{
	return container_of(notifier, struct vba_context, notifier);
}

static struct mmu_notifier *context_alloc(struct mm_struct *mm)
{
	struct vba_context *context = kzalloc(sizeof(*context), GFP_KERNEL);

	return context ? &context->notifier : ERR_PTR(-ENOMEM);
}

static void context_free(struct mmu_notifier *notifier)
{
	kfree(to_context(notifier));
}

/* The process is exiting, and its page tables are about to go. */
static void context_release(struct mmu_notifier *notifier, struct mm_struct *mm)
{
	mutex_lock(&pasid_lock);
	if (to_context(notifier)->pasid)
		vba_iommu_block(to_context(notifier)->pasid);
	mutex_unlock(&pasid_lock);
}

/*
 * This reads the PASID without the lock, so another process may just have been given it. That
 * process then loses some cached translations, which is harmless.
 */
static void context_invalidate(struct mmu_notifier *notifier, struct mm_struct *mm,
			       unsigned long start, unsigned long end)
{
	u32 pasid = READ_ONCE(to_context(notifier)->pasid);

	if (pasid)
		vba_iommu_invalidate(pasid, start, end - 1);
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
	struct vba_context *context;
	int pasid;

	if (IS_ERR(notifier))
		return ERR_CAST(notifier);
	context = to_context(notifier);
	mutex_lock(&pasid_lock);
	pasid = context->references ? (int)context->pasid : vba_iommu_bind();
	if (pasid > 0) {
		WRITE_ONCE(context->pasid, pasid);
		context->references++;
	}
	mutex_unlock(&pasid_lock);
	if (pasid > 0)
		return context;
	mmu_notifier_put(notifier);
	return ERR_PTR(pasid);
}

void vba_context_put(struct vba_context *context)
{
	mutex_lock(&pasid_lock);
	if (!--context->references) {
		vba_iommu_unbind(context->pasid);
		WRITE_ONCE(context->pasid, 0);
	}
	mutex_unlock(&pasid_lock);
	mmu_notifier_put(&context->notifier);
}
