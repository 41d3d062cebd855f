// SPDX-License-Identifier: GPL-2.0-only
/*
 * Links a file's table into address spaces, and takes a process's access away again.
 *
 * A process reaches a file's blocks through its attachment. With BypassD, the attachment's PMD
 * entries point at the leaves of the file's table (BypassD Figure 4). With Moneta-D, the attachment
 * holds permission records in the process's channel.
 *
 * One process may change another's PMD entries here without that process's mmap lock. This is safe
 * because Linux frees the PMD tables of a mapping only after attachment_unborrow() has returned,
 * and that function waits for the file's lock.
 */

#include <linux/mm.h>
#include <linux/mmu_notifier.h>

#include "links.h"

/* The kernel patch exports this function, but <asm/tlbflush.h> hides it from modules. */
void flush_tlb_mm_range(struct mm_struct *mm, unsigned long start, unsigned long end,
			unsigned int stride_shift, bool freed_tables);

/*
 * Returns the PMD table that covers the address, or NULL. With `make`, a missing table is allocated
 * if memory allows.
 */
static pmd_t *pmd_table(struct mm_struct *mm, unsigned long address, bool make)
{
	p4d_t *p4d = p4d_offset(pgd_offset(mm, address), address);
	pud_t *pud;

	if (p4d_none(*p4d) && !make)
		return NULL;
	pud = pud_alloc(mm, p4d, address);
	if (!pud || (pud_none(*pud) && !make))
		return NULL;
	return pmd_alloc(mm, pud, address & PUD_MASK);
}

void vba_set_entries(const struct vba_attachment *attachment, unsigned long first,
		     unsigned long last, bool link)
{
	pmdval_t rights = attachment->writable ? _PAGE_TABLE : _PAGE_TABLE & ~_PAGE_RW;
	XA_STATE(cursor, &attachment->file->leaves, first);
	unsigned long covered = ULONG_MAX;
	pmd_t *table = NULL;
	u64 *leaf;

	last = min(last, attachment->room / PMD_SIZE - 1);
	if (first > last || !attachment->room)
		return;
	rcu_read_lock();
	xas_for_each(&cursor, leaf, last) {
		unsigned long address = attachment->vba + cursor.xa_index * PMD_SIZE;

		if ((address & PUD_MASK) != covered) {
			xas_pause(&cursor);
			rcu_read_unlock();
			covered = address & PUD_MASK;
			table = pmd_table(attachment->mm, address, link);
			rcu_read_lock();
		}
		if (table)
			set_pmd(table + pmd_index(address), __pmd(link ? __pa(leaf) | rights : 0));
	}
	rcu_read_unlock();
}

void vba_link_leaf(struct vba_file *file, unsigned long index)
{
	struct vba_attachment *attachment;

	list_for_each_entry(attachment, &file->attachments, node)
		if (attachment->linked)
			vba_set_entries(attachment, index, index, true);
}

void vba_unlink(struct vba_attachment *attachment)
{
	if (!attachment->linked)
		return;
	attachment->linked = false;
	vba_rights_end(&attachment->holder);
	if (!attachment->room)
		return;
	vba_set_entries(attachment, 0, ULONG_MAX, false);
	/*
	 * The CPUs cache PMD entries, so their TLBs need a flush. Through the notifier of
	 * context.c, the flush also invalidates the IOMMU and waits for the drive.
	 */
	flush_tlb_mm_range(attachment->mm, attachment->vba, attachment->vba + attachment->room,
			   PAGE_SHIFT, true);
}

void vba_invalidate_blocks(struct vba_file *file, struct vba_blocks blocks)
{
	struct vba_attachment *attachment;

	list_for_each_entry(attachment, &file->attachments, node) {
		u64 start = blocks.first * PAGE_SIZE;
		u64 end = min_t(u64, blocks.end * PAGE_SIZE, attachment->room);

		if (attachment->linked && start < end)
			mmu_notifier_arch_invalidate_secondary_tlbs(
				attachment->mm, attachment->vba + start, attachment->vba + end);
	}
}

bool vba_withdraw_records(struct vba_file *file, struct vba_blocks blocks)
{
	u64 end = min(blocks.end, vba_blocks_under(0, i_size_read(file->inode)).end);
	struct vba_attachment *attachment;
	bool any = false;

	list_for_each_entry(attachment, &file->attachments, node) {
		any |= !attachment->room && blocks.first < end;
		vba_rights_withdraw(&attachment->holder, file->inode, blocks.first, end);
	}
	return any;
}

void vba_detach(struct vba_file *file, struct vba_opener *opener)
{
	struct vba_attachment *attachment;

	/* The count rises first, so that a process whose request fails can see why. */
	smp_store_mb(opener->shared->detaches, ++opener->detaches);
	list_for_each_entry(attachment, &file->attachments, node)
		if (attachment->opener == opener)
			vba_unlink(attachment);
}

void vba_detach_writers(struct vba_file *file, const struct mm_struct *mm)
{
	struct vba_attachment *attachment;

	list_for_each_entry(attachment, &file->attachments, node)
		if (attachment->linked && attachment->opener->description->f_mode & FMODE_WRITE &&
		    (!mm || attachment->mm == mm))
			vba_detach(file, attachment->opener);
}

void vba_fail_dependent_writes(struct vba_file *file)
{
	struct vba_opener *opener;

	/*
	 * A process raises `dependent_writes` and then reads the file's state. The caller has
	 * changed that state, and the loop reads `dependent_writes`. With a barrier on both sides,
	 * at least one of them sees the other's store.
	 */
	smp_mb();
	list_for_each_entry(opener, &file->openers, node)
		if (opener->interface == VBA_DIRECT && READ_ONCE(opener->shared->dependent_writes))
			vba_detach(file, opener);
}
