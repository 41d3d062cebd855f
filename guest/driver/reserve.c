// SPDX-License-Identifier: GPL-2.0-only
/* Starts optimised appends (see append.c), by reserving blocks past the end of a file. */

#include <linux/ext4_direct.h>
#include <linux/mount.h>

#include "reserve.h"
#include "revocation.h"
#include "table.h"

static int reserve(struct vba_file *file, struct vba_opener *opener, loff_t limit)
{
	struct inode *inode = file->inode;
	struct vba_blocks blocks;
	int err;

	if (opener->interface != VBA_DIRECT || file->direct > 1 || !file->has_table ||
	    READ_ONCE(opener->shared->many_writers))
		return -EBUSY;
	vba_note_changer(file);
	if (opener->interface != VBA_DIRECT)
		return -EBUSY;

	blocks = vba_blocks_under(max(i_size_read(inode), file->append_limit), limit);
	if (blocks.first >= blocks.end)
		return -EINVAL;
	file->overhang = true;
	err = ext4_direct_fill(inode, blocks.first, blocks.end);
	if (err)
		return err;
	file->append_limit = blocks.end * PAGE_SIZE;
	WRITE_ONCE(opener->shared->append_limit, file->append_limit);
	WRITE_ONCE(file->appender, opener);
	atomic64_or(VBA_SIZE_APPENDABLE, (atomic64_t *)&opener->shared->size);
	vba_table_mark_stale(file, blocks);
	return vba_table_refresh(file);
}

int vba_reserve(struct file *description, loff_t limit)
{
	struct inode *inode = file_inode(description);
	struct vba_file *file = vba_file_of(inode);
	int err;

	if (limit <= 0 || limit > min(inode->i_sb->s_maxbytes, VBA_LAST_BYTE))
		return -EFBIG;
	err = mnt_want_write_file(description);
	if (err)
		return err;
	inode_lock(inode);
	mutex_lock(&file->lock);
	err = vba_may_overwrite(description) ? reserve(file, description->private_data, limit)
					     : -EBADF;
	mutex_unlock(&file->lock);
	inode_unlock(inode);
	mnt_drop_write_file(description);
	return err;
}
