// SPDX-License-Identifier: GPL-2.0-only
/*
 * The file's size during optimised appends (BypassD section 5.1).
 *
 * reserve.c gives a file's only direct user zeroed blocks past the end of the file. The process
 * overwrites them, and raises the size in its shared page. The inode takes that size whenever the
 * kernel needs it, so the blocks that are still unused never show as part of the file.
 */

#include <linux/ext4_direct.h>
#include <linux/pagemap.h>

#include "append.h"
#include "links.h"
#include "shared_page.h"

/* Raises the inode's size to the size that the process claims, within what it has reserved. */
static void adopt(struct vba_file *file, u64 claimed)
{
	loff_t size = min_t(loff_t, claimed & ~VBA_SIZE_APPENDABLE, file->append_limit);
	struct inode *inode = file->inode;

	if (size <= i_size_read(inode))
		return;
	sb_start_intwrite(inode->i_sb);
	/* The next fsync() reports a failure. */
	mapping_set_error(inode->i_mapping, ext4_direct_extend(inode, size));
	sb_end_intwrite(inode->i_sb);
}

void vba_settle_size(struct vba_file *file)
{
	if (file->appender)
		adopt(file, READ_ONCE(file->appender->shared->size));
}

void vba_end_appends(struct vba_file *file)
{
	if (!file->appender)
		return;
	/* Once the flag is clear, the process's compare-and-swap on the size fails. */
	adopt(file, atomic64_fetch_andnot(VBA_SIZE_APPENDABLE,
					  (atomic64_t *)&file->appender->shared->size));
	WRITE_ONCE(file->appender, NULL);
	file->append_limit = 0;
	vba_publish_size(file, false);
	vba_fail_dependent_writes(file);
}
