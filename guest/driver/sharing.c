// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tracks who has a file open, and revokes direct access when another use conflicts with it (BypassD
 * sections 3.6 and 4.5.2).
 */

#include <linux/slab.h>

#include "append.h"
#include "attachment.h"
#include "change.h"
#include "revocation.h"
#include "shared_page.h"
#include "sharing.h"
#include "table.h"

void vba_on_evict(struct inode *inode)
{
	struct vba_file *file = vba_file_of(inode);

	vba_table_shrink(file, 0);
	inode->i_private = NULL;
	vba_file_remove(file);
}

void vba_use_kernel(struct vba_file *file, struct vba_opener *opener)
{
	struct vba_opener *other;

	opener->interface = VBA_KERNEL;
	if (!file->direct)
		return;
	list_for_each_entry(other, &file->openers, node)
		if (other->interface == VBA_DIRECT && other->process != current->tgid)
			vba_revoke(file);
}

int vba_on_open(struct file *description)
{
	struct vba_file *file = vba_file_find_or_add(file_inode(description));
	struct vba_opener *opener = file ? kzalloc(sizeof(*opener), GFP_KERNEL_ACCOUNT) : NULL;

	BUILD_BUG_ON(VBA_O_FMAP != O_FMAP);
	if (!opener)
		return -ENOMEM;
	opener->description = description;
	opener->interface = VBA_UNDECIDED;
	opener->process = current->tgid;
	opener->asked = description->f_flags & O_FMAP;
	description->private_data = opener;
	mutex_lock(&file->lock);
	list_add(&opener->node, &file->openers);
	if (!opener->asked)
		vba_use_kernel(file, opener);
	mutex_unlock(&file->lock);
	return 0;
}

int vba_decline(struct file *description)
{
	struct vba_file *file = vba_file_of(file_inode(description));
	struct vba_opener *opener = description->private_data;

	mutex_lock(&file->lock);
	if (opener->interface == VBA_UNDECIDED)
		vba_use_kernel(file, opener);
	mutex_unlock(&file->lock);
	return 0;
}

void vba_on_mmap(struct file *description)
{
	struct vba_file *file = vba_file_of(file_inode(description));
	struct vba_opener *opener = description->private_data;

	mutex_lock(&file->lock);
	opener->memory_mapped = true;
	vba_count(VBA_MEMORY_MAPS, 1);
	vba_revoke(file);
	mutex_unlock(&file->lock);
}

/*
 * An asynchronous request revokes access unless it is an O_DIRECT read. A buffered read would use
 * the page cache, and a write would still be under way when its change has ended.
 */
void vba_on_async(struct kiocb *iocb, bool write)
{
	struct vba_file *file = vba_file_of(file_inode(iocb->ki_filp));
	const struct vba_opener *opener = iocb->ki_filp->private_data;
	/* io_uring repeats a buffered read after it has waited for the page. That counts once. */
	bool again = !write && iocb->ki_flags & (IOCB_WAITQ | IOCB_NOWAIT) &&
		     !(iocb->ki_flags & IOCB_DIRECT) && iocb->ki_waitq;

	if (opener->asked && !again)
		vba_count(VBA_ASYNC_REQUESTS, 1);
	if (!READ_ONCE(file->direct) || (!write && iocb->ki_flags & IOCB_DIRECT))
		return;
	mutex_lock(&file->lock);
	vba_revoke(file);
	mutex_unlock(&file->lock);
}

void vba_on_close(struct file *description)
{
	struct vba_file *file = vba_file_of(file_inode(description));
	struct vba_opener *opener = description->private_data;

	if (!READ_ONCE(opener->shared))
		return;
	mutex_lock(&file->lock);
	if (current->mm)
		vba_detach_closed(file, opener, current->mm);
	vba_settle_size(file);
	vba_settle_times(file);
	mutex_unlock(&file->lock);
}

void vba_on_release(struct file *description)
{
	struct inode *inode = file_inode(description);
	struct vba_opener *opener = description->private_data;
	struct vba_file *file = vba_file_of(inode);
	bool trim = false;

	mutex_lock(&file->lock);
	if (opener->shared) {
		vba_detach_closed(file, opener, NULL);
		if (file->appender == opener)
			vba_end_appends(file);
		trim = file->overhang && !file->appender && description->f_mode & FMODE_WRITE;
		if (opener->interface == VBA_DIRECT)
			vba_end_direct(file, opener);
		vba_settle_times(file);
		vba_shared_free(file, opener);
		if (!file->direct)
			vba_table_shrink(file, i_size_read(inode));
	}
	list_del(&opener->node);
	mutex_unlock(&file->lock);
	description->private_data = NULL;
	kfree(opener);
	if (trim)
		vba_trim(inode);
}
