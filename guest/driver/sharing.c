// SPDX-License-Identifier: GPL-2.0-only
/* Who has a file open, and who may use it directly (BypassD sections 3.6 and 4.5.2). */

#include <linux/blkdev.h>
#include <linux/ext4_direct.h>
#include <linux/pagemap.h>
#include <linux/sched/signal.h>

#include "file.h"

static DEFINE_XARRAY_ALLOC(files);

static void free_file(struct kref *references)
{
	kfree(container_of(references, struct vba_file, references));
}

void vba_file_put(struct vba_file *file)
{
	kref_put(&file->references, free_file);
}

static void remove_file(struct vba_file *file)
{
	xa_erase(&files, file->number);
	vba_file_put(file);
}

static struct vba_file *find_or_add_file(struct inode *inode)
{
	struct vba_file *file = smp_load_acquire(&inode->i_private);

	if (file)
		return file;
	file = kzalloc(sizeof(*file), GFP_KERNEL_ACCOUNT);
	if (!file)
		return NULL;
	kref_init(&file->references);
	mutex_init(&file->lock);
	file->inode = inode;
	INIT_LIST_HEAD(&file->openers);
	INIT_LIST_HEAD(&file->attachments);
	xa_init(&file->leaves);
	if (xa_alloc(&files, &file->number, file, xa_limit_32b, GFP_KERNEL)) {
		kfree(file);
		return NULL;
	}
	if (cmpxchg(&inode->i_private, NULL, file))
		remove_file(file);
	return vba_file_of(inode);
}

void vba_for_each_file(void (*visit)(struct vba_file *file, void *argument), void *argument)
{
	struct vba_file *file;
	unsigned long number;

	xa_lock(&files);
	xa_for_each(&files, number, file)
	{
		kref_get(&file->references);
		xa_unlock(&files);
		mutex_lock(&file->lock);
		visit(file, argument);
		mutex_unlock(&file->lock);
		vba_file_put(file);
		xa_lock(&files);
	}
	xa_unlock(&files);
}

void vba_on_evict(struct inode *inode)
{
	struct vba_file *file = vba_file_of(inode);

	vba_table_shrink(file, 0);
	inode->i_private = NULL;
	remove_file(file);
}

/* The opener's attachments are gone. */
static void end_direct(struct vba_file *file, struct vba_opener *opener)
{
	opener->interface = VBA_REVOKED;
	if (file->direct == 1) {
		/* Reads and read-ahead may have cached blocks that were then written directly. */
		invalidate_inode_pages2(file->inode->i_mapping);
		file->changer = 0;
	}
	/* Readers that find 0 trust the page cache. */
	smp_store_release(&file->direct, file->direct - 1);
}

void vba_revoke(struct vba_file *file)
{
	struct vba_opener *opener;

	vba_end_appends(file);
	list_for_each_entry(opener, &file->openers, node) {
		if (opener->interface == VBA_DIRECT) {
			vba_detach(file, opener);
			end_direct(file, opener);
			vba_count(VBA_REVOCATIONS, 1);
		}
	}
}

void vba_note_changer(struct vba_file *file)
{
	if (file->changer && file->changer != current->tgid)
		vba_revoke(file);
	if (file->direct)
		file->changer = current->tgid;
}

static void use_kernel(struct vba_file *file, struct vba_opener *opener)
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
	struct vba_file *file = find_or_add_file(file_inode(description));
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
		use_kernel(file, opener);
	mutex_unlock(&file->lock);
	return 0;
}

int vba_decline(struct file *description)
{
	struct vba_file *file = vba_file_of(file_inode(description));
	struct vba_opener *opener = description->private_data;

	mutex_lock(&file->lock);
	if (opener->interface == VBA_UNDECIDED)
		use_kernel(file, opener);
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

/* Only an O_DIRECT read neither needs the page cache nor outlasts a change. */
void vba_on_async(struct kiocb *iocb, bool write)
{
	struct vba_file *file = vba_file_of(file_inode(iocb->ki_filp));
	const struct vba_opener *opener = iocb->ki_filp->private_data;
	/* io_uring tries a cached read again once it has waited for the page. */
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
			end_direct(file, opener);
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

static bool may_use_directly(struct vba_file *file, struct vba_opener *opener)
{
	struct file *description = opener->description;
	struct inode *inode = file->inode;
	struct vba_opener *other;

	if (!ext4_direct_eligible(inode) || inode->i_blkbits != PAGE_SHIFT ||
	    get_start_sect(inode->i_sb->s_bdev) % PAGE_SECTORS)
		return false;
	/* An entry cannot allow writing without reading. */
	if (!(description->f_mode & FMODE_READ) && file_permission(description, MAY_READ))
		return false;
	list_for_each_entry(other, &file->openers, node) {
		bool kernel = other->interface == VBA_KERNEL || other->interface == VBA_REVOKED;

		if (other->memory_mapped ||
		    (kernel && other != opener && other->process != current->tgid))
			return false;
	}
	return true;
}

/* Writes that need more than their data stored are left to the kernel. */
bool vba_may_overwrite(struct file *description)
{
	struct inode *inode = file_inode(description);

	return description->f_mode & FMODE_WRITE && !IS_APPEND(inode) && !IS_IMMUTABLE(inode) &&
	       !IS_SYNC(inode) && !(inode->i_mode & (S_ISUID | S_ISGID)) &&
	       rlimit(RLIMIT_FSIZE) == RLIM_INFINITY;
}

static int make_table(struct vba_file *file, u16 device)
{
	if (!file->has_table) {
		file->stale = vba_blocks_under(0, i_size_read(file->inode));
		file->device = device;
		file->has_table = true;
		vba_count(VBA_COLD_FMAPS, 1);
	}
	return vba_table_refresh(file);
}

/* The caller also holds the description's f_pos_lock and the inode's lock. */
static int begin_direct(struct vba_file *file, struct vba_opener *opener)
{
	struct address_space *cache = file->inode->i_mapping;
	int err = 0;

	vba_end_appends(file);
	if (!file->direct)
		err = filemap_write_and_wait(cache) ?: invalidate_inode_pages2(cache);
	WRITE_ONCE(file->watched, true);
	err = err ?: vba_table_refresh(file) ?: vba_shared_create(file, opener);
	if (err)
		return err;
	opener->interface = VBA_DIRECT;
	WRITE_ONCE(file->direct, file->direct + 1);
	return 0;
}

void vba_fmap(struct file *description, u16 device, bool table, struct vba_attach *reply)
{
	struct inode *inode = file_inode(description);
	struct vba_opener *opener = description->private_data;
	struct vba_file *file = vba_file_of(inode);
	bool direct;

	mutex_lock(&description->f_pos_lock);
	inode_lock(inode);
	inode_dio_wait(inode);
	mutex_lock(&file->lock);
	opener->asked = true;
	reply->revoked = opener->interface == VBA_REVOKED;
	direct = !reply->revoked && may_use_directly(file, opener);
	if (direct && opener->interface != VBA_DIRECT)
		direct = !begin_direct(file, opener);
	if (direct && table && make_table(file, device)) {
		vba_revoke(file);
		direct = false;
	}
	if (direct)
		opener->process = current->tgid;
	else if (opener->interface == VBA_UNDECIDED)
		use_kernel(file, opener);
	vba_settle_size(file);
	mutex_unlock(&file->lock);

	reply->map.file_size = i_size_read(inode);
	reply->map.block_size = bdev_logical_block_size(inode->i_sb->s_bdev);
	reply->map.drive = device;
	if (direct)
		vba_attach(opener, table, reply);
	inode_unlock(inode);
	mutex_unlock(&description->f_pos_lock);
}

int vba_drop_table(struct file *description)
{
	struct inode *inode = file_inode(description);
	struct vba_file *file = vba_file_of(inode);
	int err = -EBUSY;

	inode_lock(inode);
	mutex_lock(&file->lock);
	if (!file->lenders && !file->overhang) {
		vba_table_shrink(file, 0);
		file->has_table = false;
		WRITE_ONCE(file->watched, false);
		err = 0;
	}
	mutex_unlock(&file->lock);
	inode_unlock(inode);
	return err;
}
