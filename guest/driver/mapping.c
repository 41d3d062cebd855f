// SPDX-License-Identifier: GPL-2.0-only
/* What the mappings of files and of queues have in common. */

#include "mapping.h"

int vba_refuse_split(struct vm_area_struct *vma, unsigned long address)
{
	return -EINVAL;
}

int vba_refuse_move(struct vm_area_struct *vma)
{
	return -EINVAL;
}

int vba_refuse_protect(struct vm_area_struct *vma, unsigned long start, unsigned long end,
		       unsigned long flags)
{
	return -EACCES;
}

void vba_fix_vma(struct vm_area_struct *vma, const struct vm_operations_struct *ops)
{
	vm_flags_set(vma, VM_IO | VM_PFNMAP | VM_DONTCOPY | VM_DONTEXPAND | VM_DONTDUMP);
	vma->vm_ops = ops;
}
