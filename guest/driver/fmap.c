// SPDX-License-Identifier: GPL-2.0-only
/*
 * fmap(): puts file table entries for a file's written blocks into the caller's page tables.
 *
 * A file is used either directly or through the page cache, never both. fmap() empties the page
 * cache, and ext4 has the entries removed before it fills the cache or moves a block. Requests
 * then fault, and the process may call fmap() again.
 */

#include <linux/anon_inodes.h>
#include <linux/blkdev.h>
#include <linux/ext4_direct.h>
#include <linux/file.h>
#include <linux/hashtable.h>
#include <linux/mman.h>
#include <linux/pagemap.h>
#include <linux/pci.h>

#include "driver.h"
#include "guest/abi/fte.h"

struct attachment {
	struct hlist_node node; /* hashed from when it has entries until they are removed */
	struct file *file;
	struct address_space *vmas; /* of the anonymous file that stands for the mapping */
	struct vba_context *context;
	unsigned long vba;
	unsigned long length;
	u16 device;
	bool writable;
};

/* Nests inside inode locks and mmap locks. */
static DEFINE_MUTEX(attachments_lock);
static DEFINE_HASHTABLE(attachments, 8);

static void detach(struct attachment *attachment)
{
	lockdep_assert_held(&attachments_lock);
	unmap_mapping_range(attachment->vmas, 0, 0, true);
	/*
	 * The CPU never cached these entries, so unmapping them flushed nothing. They may be
	 * cached under any address: mremap() moves them before it learns that it may not.
	 */
	vba_iommu_invalidate(attachment->context->pasid, 0, U64_MAX);
	/* Read-ahead may have cached blocks that were then written directly. */
	if (attachment->writable)
		invalidate_inode_pages2(attachment->file->f_mapping);
	hash_del(&attachment->node);
}

void vba_revoke(struct inode *inode)
{
	struct attachment *attachment;
	struct hlist_node *next;

	mutex_lock(&attachments_lock);
	hash_for_each_possible_safe(attachments, attachment, next, node, (unsigned long)inode)
		if (file_inode(attachment->file) == inode)
			detach(attachment);
	mutex_unlock(&attachments_lock);
}

static int attachment_release(struct inode *inode, struct file *handle)
{
	struct attachment *attachment = handle->private_data;

	mutex_lock(&attachments_lock);
	if (hash_hashed(&attachment->node))
		detach(attachment);
	mutex_unlock(&attachments_lock);
	if (!IS_ERR(attachment->context))
		vba_context_put(attachment->context);
	fput(attachment->file);
	kfree(attachment);
	return 0;
}

static int attachment_mmap(struct file *handle, struct vm_area_struct *vma)
{
	struct attachment *attachment = handle->private_data;

	if (cmpxchg(&attachment->vba, 0, vma->vm_start))
		return -EBUSY;
	vm_flags_clear(vma, VM_MAYREAD | VM_MAYWRITE | VM_MAYEXEC);
	vba_fix_vma(vma);
	return 0;
}

/* A file starts at the start of a leaf table (BypassD section 4.1). */
static unsigned long attachment_area(struct file *handle, unsigned long hint, unsigned long length,
				     unsigned long pgoff, unsigned long flags)
{
	unsigned long start;

	if (flags & MAP_FIXED)
		return -EINVAL;
	start = mm_get_unmapped_area(current->mm, handle, 0, length + PMD_SIZE, pgoff, flags);
	return IS_ERR_VALUE(start) ? start : ALIGN(start, PMD_SIZE);
}

static const struct file_operations attachment_ops = {
	.mmap = attachment_mmap,
	.get_unmapped_area = attachment_area,
	.release = attachment_release,
};

struct run {
	const struct attachment *attachment;
	u64 block;
};

static int set_fte(pte_t *pte, unsigned long address, void *data)
{
	struct run *run = data;

	set_pte(pte, native_make_pte(vba_fte_make(run->attachment->device, run->block++,
						  run->attachment->writable)));
	return 0;
}

/* Holes and unwritten extents get no entries. */
static int populate(const struct attachment *attachment, struct inode *inode, u32 blocks)
{
	u64 partition = get_start_sect(inode->i_sb->s_bdev) >> PAGE_SECTORS_SHIFT;
	struct run run = {attachment};
	int count, err;

	for (u32 first = 0; first < blocks; first += count) {
		count = ext4_direct_extent(inode, first, min_t(u32, blocks - first, INT_MAX),
					   &run.block);
		if (count < 0)
			return count;
		if (!run.block)
			continue;
		run.block += partition;
		err = apply_to_page_range(current->mm, attachment->vba + first * PAGE_SIZE,
					  count * PAGE_SIZE, set_fte, &run);
		if (err)
			return err;
		cond_resched();
	}
	return 0;
}

/* The caller holds the inode's lock. */
static int attach(struct attachment *attachment, struct file *handle, loff_t size)
{
	struct vm_area_struct *vma;
	unsigned long vba;
	int err = -EAGAIN;

	attachment->length = ALIGN(size + 1, PMD_SIZE);
	vba = vm_mmap(handle, 0, attachment->length, PROT_NONE, MAP_SHARED, 0);
	if (IS_ERR_VALUE(vba))
		return (int)vba;

	/* Another thread may have unmapped it already. */
	mmap_read_lock(current->mm);
	vma = vma_lookup(current->mm, vba);
	if (vma && vma->vm_file == handle)
		err = populate(attachment, file_inode(attachment->file),
			       DIV_ROUND_UP(size, PAGE_SIZE));
	mmap_read_unlock(current->mm);

	mutex_lock(&attachments_lock);
	hash_add(attachments, &attachment->node, (unsigned long)file_inode(attachment->file));
	if (err)
		detach(attachment);
	mutex_unlock(&attachments_lock);
	if (err && err != -EAGAIN)
		vm_munmap(vba, attachment->length);
	return err;
}

/* The caller holds the inode's lock. Empties the page cache if the answer is yes. */
static bool may_attach(struct file *file)
{
	struct address_space *cache = file->f_mapping;
	struct inode *inode = file_inode(file);

	if (!ext4_direct_eligible(inode) || inode->i_blkbits != PAGE_SHIFT ||
	    get_start_sect(inode->i_sb->s_bdev) % PAGE_SECTORS)
		return false;
	/* An entry cannot allow writing without reading. */
	if (!(file->f_mode & FMODE_READ) && file_permission(file, MAY_READ))
		return false;
	return !mapping_mapped(cache) && !mapping_writably_mapped(cache) &&
	       !filemap_write_and_wait(cache) && !invalidate_inode_pages2(cache);
}

/* Writes that need more than their data stored are left to the kernel. */
static bool may_overwrite(struct file *file)
{
	return file->f_mode & FMODE_WRITE && !(file->f_flags & O_APPEND) &&
	       !(file_inode(file)->i_mode & (S_ISUID | S_ISGID));
}

int vba_fmap(struct file *file, struct vba_fmap *reply)
{
	struct inode *inode = file_inode(file);
	struct attachment *attachment;
	struct vba_drive drive;
	struct file *handle;
	int err = 0;

	if (!vba_drive_of(inode, &drive))
		return -ENOTTY;
	attachment = kzalloc(sizeof(*attachment), GFP_KERNEL_ACCOUNT);
	if (!attachment)
		return -ENOMEM;
	handle = anon_inode_create_getfile("[fmap]", &attachment_ops, attachment, O_RDONLY, NULL);
	if (IS_ERR(handle)) {
		kfree(attachment);
		return (int)PTR_ERR(handle);
	}
	attachment->file = get_file(file);
	attachment->vmas = handle->f_mapping;
	attachment->device = pci_dev_id(drive.pci);
	attachment->writable = may_overwrite(file);
	attachment->context = vba_context_get();

	inode_lock(inode);
	inode_dio_wait(inode);
	reply->file_size = i_size_read(inode);
	reply->block_size = bdev_logical_block_size(inode->i_sb->s_bdev);
	reply->drive = attachment->device;
	if (!IS_ERR(attachment->context) && may_attach(file)) {
		err = attach(attachment, handle, i_size_read(inode));
		reply->vba = attachment->vba;
		reply->length = attachment->length;
	}
	inode_unlock(inode);
	fput(handle);
	return err;
}
