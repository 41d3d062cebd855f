// SPDX-License-Identifier: GPL-2.0-only
/* What the mappings of files and of queues have in common. */

#include <linux/mm.h>

#include "driver.h"

static int refuse_split(struct vm_area_struct *vma, unsigned long address)
{
	return -EINVAL;
}

static int refuse_move(struct vm_area_struct *vma)
{
	return -EINVAL;
}

static int refuse_protect(struct vm_area_struct *vma, unsigned long start, unsigned long end,
			  unsigned long flags)
{
	return -EACCES;
}

static const struct vm_operations_struct fixed_ops = {
	.may_split = refuse_split,
	.mremap = refuse_move,
	.mprotect = refuse_protect,
};

void vba_fix_vma(struct vm_area_struct *vma)
{
	vm_flags_set(vma, VM_IO | VM_PFNMAP | VM_DONTCOPY | VM_DONTEXPAND | VM_DONTDUMP);
	vma->vm_ops = &fixed_ops;
}
