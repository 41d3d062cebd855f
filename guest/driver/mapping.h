/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef VBASIM_MAPPING_H
#define VBASIM_MAPPING_H

#include <linux/mm.h>

int vba_refuse_split(struct vm_area_struct *vma, unsigned long address);
int vba_refuse_move(struct vm_area_struct *vma);
int vba_refuse_protect(struct vm_area_struct *vma, unsigned long start, unsigned long end,
		       unsigned long flags);
#define VBA_FIXED_VM_OPS                                                                           \
	.may_split = vba_refuse_split, .mremap = vba_refuse_move, .mprotect = vba_refuse_protect

/* Makes a new mapping one that can be neither split, moved, reprotected nor inherited. */
void vba_fix_vma(struct vm_area_struct *vma, const struct vm_operations_struct *ops);

#endif
