// SPDX-License-Identifier: GPL-2.0-only
/*
 * A file's table (BypassD section 4.1): one leaf of FTEs for each 2 MiB that has a written block.
 * All processes share the leaves, so every FTE allows writing. A process's own rights are in the
 * PMD entries that point at the leaves.
 */

#include <linux/ext4_direct.h>

#include "drive.h"
#include "guest/abi/fte.h"
#include "links.h"
#include "table.h"

void vba_table_mark_stale(struct vba_file *file, struct vba_blocks blocks)
{
	if (blocks.first >= blocks.end)
		return;
	if (file->stale.first < file->stale.end) {
		blocks.first = min(blocks.first, file->stale.first);
		blocks.end = max(blocks.end, file->stale.end);
	}
	file->stale = blocks;
}

u64 vba_table_clear(struct vba_file *file, struct vba_blocks blocks)
{
	unsigned long index;
	u64 cleared = 0;
	u64 *leaf;

	if (blocks.first >= blocks.end)
		return 0;
	xa_for_each_range(&file->leaves, index, leaf, blocks.first / PTRS_PER_PTE,
			  (blocks.end - 1) / PTRS_PER_PTE) {
		u64 base = (u64)index * PTRS_PER_PTE;
		u64 end = min(blocks.end, base + PTRS_PER_PTE) - base;

		for (u64 i = max(blocks.first, base) - base; i < end; i++) {
			cleared += leaf[i] != 0;
			WRITE_ONCE(leaf[i], 0);
		}
		cond_resched();
	}
	return cleared;
}

static u64 *find_or_add_leaf(struct vba_file *file, unsigned long index)
{
	u64 *leaf = xa_load(&file->leaves, index);

	if (leaf)
		return leaf;
	leaf = (u64 *)get_zeroed_page(GFP_KERNEL_ACCOUNT);
	if (!leaf || xa_insert(&file->leaves, index, leaf, GFP_KERNEL_ACCOUNT)) {
		free_page((unsigned long)leaf);
		return NULL;
	}
	vba_count(VBA_TABLE_PAGES, 1);
	vba_link_leaf(file, index);
	return leaf;
}

static int map_run(struct vba_file *file, struct vba_blocks run, u32 block)
{
	u64 entry = vba_fte_make(file->device, block, true);

	while (run.first < run.end) {
		u64 *leaf = find_or_add_leaf(file, run.first / PTRS_PER_PTE);
		u64 start = run.first % PTRS_PER_PTE;
		u64 end = min(start + run.end - run.first, (u64)PTRS_PER_PTE);

		if (!leaf)
			return -ENOMEM;
		for (u64 i = start; i < end; i++, entry += BIT_ULL(VBA_FTE_BLOCK_SHIFT))
			WRITE_ONCE(leaf[i], entry);
		run.first += end - start;
		cond_resched();
	}
	return 0;
}

/* Holes and unwritten extents get no entries, so no request can read what their blocks held. */
int vba_table_refresh(struct vba_file *file)
{
	struct inode *inode = file->inode;
	struct vba_blocks *stale = &file->stale;
	u64 first = vba_first_block_of(inode);
	u64 end = vba_blocks_under(0, max(i_size_read(inode), file->append_limit)).end;

	while (file->has_table && stale->first < min(stale->end, end)) {
		u64 most = min3(stale->end - stale->first, end - stale->first, (u64)INT_MAX);
		u64 block;
		int count = ext4_direct_extent(inode, stale->first, most, &block);
		struct vba_blocks run = {stale->first, stale->first + count};

		if (count < 0)
			return count;
		if (!block)
			vba_table_clear(file, run);
		else if (first + block + count > U32_MAX)
			return -EFBIG;
		else if (map_run(file, run, first + block))
			return -ENOMEM;
		stale->first = run.end;
	}
	vba_table_clear(file, *stale);
	*stale = VBA_NO_BLOCKS;
	return 0;
}

void vba_table_shrink(struct vba_file *file, loff_t size)
{
	unsigned long index;
	u64 *leaf;

	xa_for_each_start(&file->leaves, index, leaf, DIV_ROUND_UP_ULL(size, PMD_SIZE)) {
		xa_erase(&file->leaves, index);
		free_page((unsigned long)leaf);
		vba_count(VBA_TABLE_PAGES, -1);
	}
}
