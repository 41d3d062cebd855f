// SPDX-License-Identifier: GPL-2.0-only
/* Turns a file's extents into a channel's permission records, and takes them back. */
#include <linux/ext4_direct.h>

#include "channel.h"
#include "drive.h"
#include "moneta.h"
#include "rights.h"

static_assert(VBA_MONETA_BLOCK == PAGE_SIZE);

/* Returns whether the file's `count` blocks before `logical` lie just before `block` on the drive.
 */
static bool lead_up_to(struct inode *inode, u32 logical, u64 block, u64 count)
{
	u64 found;

	return count <= logical && count < INT_MAX &&
	       ext4_direct_extent(inode, logical - count, count, &found) == count && found &&
	       found + count == block;
}

/* ext4 tells only how far an extent goes on, so its start is found by bisection. */
static u64 blocks_before(struct inode *inode, u32 logical, u64 block)
{
	u64 known = 0, step = 1;

	for (; lead_up_to(inode, logical, block, known + step); step *= 2)
		known += step;
	while (step /= 2)
		if (lead_up_to(inode, logical, block, known + step))
			known += step;
	return known;
}

static int find_extent(struct inode *inode, struct vba_extent *extent)
{
	u64 blocks = DIV_ROUND_UP_ULL(i_size_read(inode), PAGE_SIZE);
	u64 logical = extent->offset >> PAGE_SHIFT;
	u64 block, before;
	int count;

	if (logical >= blocks)
		return -ENXIO;
	count = ext4_direct_extent(inode, logical, min_t(u64, blocks - logical, INT_MAX), &block);
	if (count < 0)
		return count;
	if (!block)
		return -ENODATA;
	before = blocks_before(inode, logical, block);
	extent->offset = (logical - before) * PAGE_SIZE;
	extent->length = (before + count) * PAGE_SIZE;
	extent->address = (vba_first_block_of(inode) + block - before) * PAGE_SIZE;
	return 0;
}

int vba_rights_grant(struct vba_holder *holder, struct vba_channel *channel, bool writable,
		     struct inode *inode, struct vba_extent *extent)
{
	struct vba_moneta *moneta = channel->moneta;
	int err = find_extent(inode, extent);

	if (err || !moneta->checking)
		return err;
	if (holder->channel != channel)
		vba_rights_end(holder);

	vba_moneta_lock(moneta);
	if (!holder->channel) {
		kref_get(&channel->references);
		holder->channel = channel;
		holder->owner = (struct vba_owner){.channel = channel->id,
						   .writable = writable,
						   .merges = channel->flags & VBA_CHANNEL_MERGES};
		list_add(&holder->node, &channel->holders);
	}
	if (channel->open)
		vba_records_grant(&moneta->records, &holder->owner, extent->address / PAGE_SIZE,
				  (extent->address + extent->length) / PAGE_SIZE - 1);
	else
		err = -EINVAL;
	vba_moneta_unlock(moneta);
	return err;
}

/*
 * Makes the drive finish the channel's commands in flight. This is needed even if no record was
 * removed, because a command may have passed its check with a record that was evicted since.
 */
static void fence(struct vba_channel *channel)
{
	vba_records_note(
		&channel->moneta->records,
		(struct vba_moneta_change){.kind = VBA_MONETA_FENCE, .index = channel->id});
}

void vba_rights_withdraw(struct vba_holder *holder, struct inode *inode, u64 first, u64 end)
{
	struct vba_channel *channel = holder->channel;
	bool any = false;
	int count = 0;

	if (!channel)
		return;
	vba_moneta_lock(channel->moneta);
	for (; channel->open && first < end; first += count) {
		u64 block;

		count = ext4_direct_extent(inode, first, min_t(u64, end - first, INT_MAX), &block);
		if (count < 0)
			break;
		if (!block)
			continue;
		any = true;
		block += vba_first_block_of(inode);
		vba_records_withdraw(&channel->moneta->records, channel->id, block,
				     block + count - 1);
	}
	if (any)
		fence(channel);
	vba_moneta_unlock(channel->moneta);
	if (count < 0)
		vba_rights_end(holder);
}

void vba_rights_end(struct vba_holder *holder)
{
	struct vba_channel *channel = holder->channel;

	if (!channel)
		return;
	vba_moneta_lock(channel->moneta);
	vba_records_disown(&channel->moneta->records, &holder->owner);
	if (channel->open)
		fence(channel);
	list_del(&holder->node);
	vba_moneta_unlock(channel->moneta);
	holder->channel = NULL;
	vba_channel_put(channel);
}
