// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeps the kernel's reads and changes coherent with direct access.
 *
 * Before a change, the FTEs of the blocks that it touches are withdrawn, and the requests in
 * flight end. So a block is out of every process's reach before ext4 frees it. Afterwards the
 * data is written back and the FTEs follow the new extents. Requests in between fault, and their
 * processes turn to the kernel. Moneta-D's records are withdrawn likewise, and come back as
 * processes ask for them.
 */

#include <linux/ext4_direct.h>
#include <linux/falloc.h>
#include <linux/pagemap.h>

#include "file.h"

static int drop_cache(struct inode *inode, struct vba_blocks blocks)
{
	if (blocks.first >= blocks.end)
		return 0;
	return invalidate_inode_pages2_range(inode->i_mapping, blocks.first, blocks.end - 1);
}

/* The end of a range that a caller has given, and that ext4 has yet to check. */
static loff_t end_of(loff_t pos, u64 length)
{
	return (loff_t)min_t(u64, pos + min_t(u64, length, VBA_LAST_BYTE), VBA_LAST_BYTE);
}

void vba_on_settle(struct inode *inode)
{
	struct vba_file *file = vba_file_of(inode);

	if (!READ_ONCE(file->lenders))
		return;
	mutex_lock(&file->lock);
	vba_settle_size(file);
	vba_settle_times(file);
	mutex_unlock(&file->lock);
}

void vba_on_read(struct inode *inode, loff_t pos, size_t cached)
{
	struct vba_file *file = vba_file_of(inode);

	if (!READ_ONCE(file->direct))
		return;
	vba_on_settle(inode);
	if (cached)
		drop_cache(inode, vba_blocks_under(pos, end_of(pos, cached)));
}

bool vba_watches(struct inode *inode, bool unwritten)
{
	struct vba_file *file = vba_file_of(inode);

	return READ_ONCE(file->direct) || (unwritten && READ_ONCE(file->watched));
}

static bool is_written(struct inode *inode, struct vba_blocks blocks)
{
	while (blocks.first < blocks.end) {
		u64 most = min_t(u64, blocks.end - blocks.first, INT_MAX), block;
		int count = ext4_direct_extent(inode, blocks.first, most, &block);

		if (count < 0 || !block)
			return false;
		blocks.first += count;
	}
	return true;
}

/* Returns whether processes could have reached every block of the range. */
static bool withdraw(struct vba_file *file, loff_t start, loff_t end)
{
	struct vba_blocks blocks = vba_blocks_under(start, end);
	bool has_channels;
	u64 cleared;

	vba_table_mark_stale(file, blocks);
	if (!file->direct || start >= end)
		return true;
	has_channels = vba_withdraw_records(file, blocks);
	cleared = vba_table_clear(file, blocks);
	if (cleared)
		vba_invalidate_blocks(file, blocks);
	if (cleared || has_channels)
		vba_fail_dependent_writes(file);
	if (drop_cache(file->inode, blocks))
		vba_revoke(file);
	return file->has_table ? cleared == blocks.end - blocks.first
			       : is_written(file->inode, blocks);
}

/*
 * Returns the file, locked, unless it is not watched. That cannot alter while the inode is locked.
 * Changes nest: a write may clear the set-user-ID bit.
 */
static struct vba_file *begin(struct inode *inode)
{
	struct vba_file *file = vba_file_of(inode);

	if (!file->watched)
		return NULL;
	mutex_lock(&file->lock);
	file->change_depth++;
	vba_end_appends(file);
	vba_settle_times(file);
	if (file->overhang) {
		vba_publish_new_layout(file);
		withdraw(file, i_size_read(inode), VBA_LAST_BYTE);
		file->overhang = false;
		mapping_set_error(inode->i_mapping, ext4_direct_trim(inode));
		/* The zeroed tail must not stay dirty: this change may drop it. */
		filemap_write_and_wait(inode->i_mapping);
	}
	vba_publish_size(file, true);
	return file;
}

/* A change past the end also zeroes the rest of the last block. */
static bool withdraw_with_tail(struct vba_file *file, loff_t start, loff_t end)
{
	return withdraw(file, min(start, i_size_read(file->inode)), end);
}

void vba_begin_write(struct kiocb *iocb, size_t count)
{
	struct inode *inode = file_inode(iocb->ki_filp);
	struct vba_file *file = begin(inode);
	loff_t pos, end;

	if (!file)
		return;
	pos = iocb->ki_flags & IOCB_APPEND ? i_size_read(inode) : iocb->ki_pos;
	end = end_of(pos, count);
	/* Mappings from the time of a freeze are made anew, with the right to write. */
	if (file->awaits_thaw && !inode->i_sb->s_writers.frozen) {
		file->awaits_thaw = false;
		vba_detach_writers(file, NULL);
	}
	/* The file may have become direct again since vba_on_async(). */
	if (!is_sync_kiocb(iocb))
		vba_revoke(file);
	if (count && (!withdraw_with_tail(file, pos, end) || end > i_size_read(inode)))
		vba_note_changer(file);
	mutex_unlock(&file->lock);
}

void vba_begin_setattr(struct inode *inode, const struct iattr *attr)
{
	struct vba_file *file = begin(inode);
	struct vba_opener *opener;

	if (!file)
		return;
	if (attr->ia_valid & ATTR_SIZE) {
		if (attr->ia_size != i_size_read(inode))
			vba_note_changer(file);
		if (attr->ia_size < i_size_read(inode))
			vba_publish_new_layout(file);
		withdraw_with_tail(file, attr->ia_size, VBA_LAST_BYTE);
	}
	/* The next fmap() gives no right to write. */
	if (attr->ia_valid & ATTR_MODE && attr->ia_mode & (S_ISUID | S_ISGID))
		list_for_each_entry(opener, &file->openers, node)
			if (opener->interface == VBA_DIRECT)
				vba_detach(file, opener);
	mutex_unlock(&file->lock);
}

void vba_begin_fallocate(struct inode *inode, int mode, loff_t pos, loff_t length)
{
	bool shifts = mode & (FALLOC_FL_COLLAPSE_RANGE | FALLOC_FL_INSERT_RANGE);
	loff_t end = end_of(pos, length);
	struct vba_file *file = begin(inode);

	if (!file)
		return;
	vba_note_changer(file);
	if (mode & ~FALLOC_FL_KEEP_SIZE)
		vba_publish_new_layout(file);
	withdraw_with_tail(file, pos, shifts ? VBA_LAST_BYTE : end);
	/* BypassD Table 3: new blocks are zeroed, so that they can have FTEs at once. */
	if (!shifts && !(mode & FALLOC_FL_PUNCH_HOLE))
		file->to_fill = vba_blocks_under(pos, end);
	mutex_unlock(&file->lock);
}

/* If ext4 cannot fill a block, it stays unwritten and reads as zeros all the same. */
static int restore(struct vba_file *file, bool done)
{
	struct inode *inode = file->inode;
	u64 blocks = vba_blocks_under(0, i_size_read(inode)).end;
	int err = filemap_write_and_wait(inode->i_mapping);

	if (err)
		return err;
	drop_cache(inode, file->stale);
	if (done && file->to_fill.first < min(file->to_fill.end, blocks))
		ext4_direct_fill(inode, file->to_fill.first, min(file->to_fill.end, blocks));
	return vba_table_refresh(file);
}

void vba_end_change(struct inode *inode, bool done)
{
	struct vba_file *file = vba_file_of(inode);

	if (!file->change_depth)
		return;
	mutex_lock(&file->lock);
	if (!--file->change_depth) {
		/* The size comes first: no request may find an FTE and an old size. */
		vba_publish_size(file, false);
		if (file->direct && restore(file, done))
			vba_revoke(file);
		file->to_fill = VBA_NO_BLOCKS;
	}
	mutex_unlock(&file->lock);
}

void vba_trim(struct inode *inode)
{
	struct vba_file *file;

	sb_start_write(inode->i_sb);
	inode_lock(inode);
	file = begin(inode);
	if (file)
		mutex_unlock(&file->lock);
	vba_end_change(inode, true);
	inode_unlock(inode);
	sb_end_write(inode->i_sb);
}

void vba_on_upheaval(struct inode *inode)
{
	struct vba_file *file = begin(inode);

	if (!file)
		return;
	vba_revoke(file);
	vba_publish_new_layout(file);
	withdraw(file, 0, VBA_LAST_BYTE);
	mutex_unlock(&file->lock);
	vba_end_change(inode, true);
}
