// SPDX-License-Identifier: GPL-2.0-only
/*
 * An attachment is a mapping whose PMD entries point at a file's own leaves (BypassD Figure 4).
 * The description's shared page follows them. For Moneta-D it has that page alone, and holds
 * records in the process's channel.
 *
 * Other processes change those entries without the mmap lock. That is safe because an address
 * space cannot free its upper tables before attachment_unborrow() has taken the file's lock.
 */

#include <linux/anon_inodes.h>
#include <linux/file.h>
#include <linux/mman.h>
#include <linux/sizes.h>

#include "file.h"
#include "moneta.h"

/* The kernel patch exports it, but <asm/tlbflush.h> hides it from modules. */
void flush_tlb_mm_range(struct mm_struct *mm, unsigned long start, unsigned long end,
			unsigned int stride_shift, bool freed_tables);

/* A file can double in place, and grow by this much more. */
#define SPARE_ROOM SZ_64M

struct attachment {
	struct list_head node; /* listed until it is unmapped or closed */
	struct vba_file *file;
	struct vba_opener *opener;
	struct vba_attach *reply; /* until it is mapped */
	struct page *shared;
	struct mm_struct *mm;
	unsigned long vba;
	unsigned long room;
	bool writable;
	bool linked;
	struct vba_holder holder;
};

/* Returns NULL if there is no PMD table and none is to be made, or none can be. */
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

/*
 * Links or unlinks the leaves from `first` to `last`. If memory is short, requests for a leaf's
 * blocks fault and the kernel serves them.
 */
static void set_entries(const struct attachment *attachment, unsigned long first,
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
	struct attachment *attachment;

	list_for_each_entry(attachment, &file->attachments, node)
		if (attachment->linked)
			set_entries(attachment, index, index, true);
}

static void unlink_all(struct attachment *attachment)
{
	if (!attachment->linked)
		return;
	attachment->linked = false;
	vba_rights_end(&attachment->holder);
	if (!attachment->room)
		return;
	set_entries(attachment, 0, ULONG_MAX, false);
	/* CPUs cache PMD entries too. This also invalidates the IOMMU and waits for the drive. */
	flush_tlb_mm_range(attachment->mm, attachment->vba, attachment->vba + attachment->room,
			   PAGE_SHIFT, true);
}

void vba_invalidate_blocks(struct vba_file *file, struct vba_blocks blocks)
{
	struct attachment *attachment;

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
	struct attachment *attachment;
	bool any = false;

	list_for_each_entry(attachment, &file->attachments, node) {
		any |= !attachment->room && blocks.first < end;
		vba_rights_withdraw(&attachment->holder, file->inode, blocks.first, end);
	}
	return any;
}

int vba_extent_call(struct file *description, struct pci_dev *pci, struct vba_extent *extent)
{
	struct vba_channel *channel = vba_channel_get(pci, min_t(u64, extent->channel, U32_MAX));
	struct inode *inode = file_inode(description);
	struct vba_file *file = vba_file_of(inode);
	struct attachment *attachment;
	int err = -ESTALE;

	if (!channel)
		return -EINVAL;
	/* This waits for a change in progress. */
	inode_lock_shared(inode);
	mutex_lock(&file->lock);
	list_for_each_entry(attachment, &file->attachments, node)
		if (attachment->linked && attachment->opener == description->private_data &&
		    attachment->mm == current->mm && attachment->vba == extent->mapping)
			err = vba_rights_grant(&attachment->holder, channel, attachment->writable,
					       inode, extent);
	extent->layout = file->layout;
	mutex_unlock(&file->lock);
	inode_unlock_shared(inode);
	vba_channel_put(channel);
	return err;
}

void vba_detach(struct vba_file *file, struct vba_opener *opener)
{
	struct attachment *attachment;

	/* A process whose request fails must find the reason already there. */
	smp_store_mb(opener->shared->detaches, ++opener->detaches);
	list_for_each_entry(attachment, &file->attachments, node)
		if (attachment->opener == opener)
			unlink_all(attachment);
}

void vba_detach_writers(struct vba_file *file, const struct mm_struct *mm)
{
	struct attachment *attachment;

	list_for_each_entry(attachment, &file->attachments, node)
		if (attachment->linked && attachment->opener->description->f_mode & FMODE_WRITE &&
		    (!mm || attachment->mm == mm))
			vba_detach(file, attachment->opener);
}

void vba_fail_dependent_writes(struct vba_file *file)
{
	struct vba_opener *opener;

	/* A process raises the count and then looks; we have made our change and now look. */
	smp_mb();
	list_for_each_entry(opener, &file->openers, node)
		if (opener->interface == VBA_DIRECT && READ_ONCE(opener->shared->dependent_writes))
			vba_detach(file, opener);
}

/* A process can serialise partial or long writes only among its own threads. */
static void publish_writers(struct vba_file *file)
{
	struct mm_struct *writer = NULL;
	struct attachment *attachment;
	struct vba_opener *opener;
	bool many = false;

	list_for_each_entry(attachment, &file->attachments, node) {
		if (attachment->writable) {
			many |= writer && writer != attachment->mm;
			writer = attachment->mm;
		}
	}
	list_for_each_entry(opener, &file->openers, node)
		if (opener->shared)
			WRITE_ONCE(opener->shared->many_writers, many);
	if (many) {
		vba_end_appends(file);
		vba_fail_dependent_writes(file);
	}
}

static void delist(struct attachment *attachment)
{
	unlink_all(attachment);
	list_del_init(&attachment->node);
}

void vba_detach_closed(struct vba_file *file, struct vba_opener *opener, struct mm_struct *mm)
{
	struct attachment *attachment, *next;
	bool wrote = false;

	list_for_each_entry_safe(attachment, next, &file->attachments, node) {
		if (attachment->opener != opener || (mm && attachment->mm != mm))
			continue;
		WRITE_ONCE(opener->shared->closes, ++opener->closes);
		wrote |= attachment->writable;
		delist(attachment);
	}
	if (wrote)
		publish_writers(file);
}

static void attachment_unborrow(struct vm_area_struct *vma)
{
	struct attachment *attachment = vma->vm_file->private_data;

	mutex_lock(&attachment->file->lock);
	if (!list_empty(&attachment->node)) {
		delist(attachment);
		if (attachment->writable)
			publish_writers(attachment->file);
	}
	mutex_unlock(&attachment->file->lock);
}

static const struct vm_operations_struct attachment_vm_ops = {
	VBA_FIXED_VM_OPS,
	.unborrow = attachment_unborrow,
};

static int set_shared_pte(pte_t *pte, unsigned long address, void *page)
{
	set_pte(pte, pte_mkspecial(pte_mkdirty(mk_pte((struct page *)page, PAGE_SHARED))));
	return 0;
}

static int attachment_mmap(struct file *handle, struct vm_area_struct *vma)
{
	struct attachment *attachment = handle->private_data;
	struct vba_attach *reply = xchg(&attachment->reply, NULL);
	struct vba_opener *opener = attachment->opener;
	struct vba_file *file = attachment->file;
	int err;

	if (!reply)
		return -EBUSY;
	attachment->mm = vma->vm_mm;
	attachment->vba = vma->vm_start;
	vm_flags_clear(vma, VM_MAYREAD | VM_MAYWRITE | VM_MAYEXEC);
	vba_fix_vma(vma, &attachment_vm_ops);
	err = apply_to_page_range(vma->vm_mm, vma->vm_start + attachment->room, PAGE_SIZE,
				  set_shared_pte, attachment->shared);
	if (err)
		return err;

	/* If access has been revoked meanwhile, the first request finds out. */
	mutex_lock(&file->lock);
	list_add(&attachment->node, &file->attachments);
	attachment->writable = vba_may_overwrite(opener->description);
	if (attachment->writable && file->inode->i_sb->s_writers.frozen) {
		attachment->writable = false;
		file->awaits_thaw = true;
	}
	if (attachment->writable)
		publish_writers(file);
	reply->writable = attachment->writable;
	reply->closes = opener->closes;
	reply->detaches = opener->detaches - (opener->interface != VBA_DIRECT);
	attachment->linked = opener->interface == VBA_DIRECT;
	if (attachment->linked)
		set_entries(attachment, 0, ULONG_MAX, true);
	mutex_unlock(&file->lock);
	return 0;
}

static unsigned long attachment_area(struct file *handle, unsigned long hint, unsigned long length,
				     unsigned long pgoff, unsigned long flags)
{
	unsigned long start;

	if (flags & MAP_FIXED)
		return -EINVAL;
	if (length == PAGE_SIZE)
		return mm_get_unmapped_area(current->mm, handle, 0, length, pgoff, flags);
	start = mm_get_unmapped_area(current->mm, handle, 0, length + PMD_SIZE, pgoff, flags);
	return IS_ERR_VALUE(start) ? start : ALIGN(start, PMD_SIZE);
}

static int attachment_release(struct inode *inode, struct file *handle)
{
	struct attachment *attachment = handle->private_data;

	put_page(attachment->shared);
	vba_file_put(attachment->file);
	kfree(attachment);
	vba_count(VBA_ATTACHMENTS, -1);
	return 0;
}

static const struct file_operations attachment_ops = {
	.mmap = attachment_mmap,
	.get_unmapped_area = attachment_area,
	.release = attachment_release,
};

void vba_attach(struct vba_opener *opener, bool table, struct vba_attach *reply)
{
	struct attachment *attachment = kmalloc(sizeof(*attachment), GFP_KERNEL_ACCOUNT);
	unsigned long room = table ? ALIGN(2 * reply->map.file_size + SPARE_ROOM, PMD_SIZE) : 0;
	struct file *handle;
	unsigned long vba;

	if (!attachment)
		return;
	handle = anon_inode_getfile("[fmap]", &attachment_ops, attachment, O_RDONLY);
	if (IS_ERR(handle)) {
		kfree(attachment);
		return;
	}
	*attachment = (struct attachment){
		.node = LIST_HEAD_INIT(attachment->node),
		.file = vba_file_of(file_inode(opener->description)),
		.opener = opener,
		.reply = reply,
		.shared = virt_to_page(opener->shared),
		.room = room,
	};
	kref_get(&attachment->file->references);
	get_page(attachment->shared);
	vba_count(VBA_ATTACHMENTS, 1);

	vba = vm_mmap(handle, 0, room + PAGE_SIZE, PROT_NONE, MAP_SHARED, 0);
	fput(handle);
	if (IS_ERR_VALUE(vba))
		return;
	reply->map.vba = vba;
	reply->map.length = room + PAGE_SIZE;
	reply->room = room;
}
