// SPDX-License-Identifier: GPL-2.0-only
/* A read-only disk that holds the host's attachments (guest/abi/control.h). */

#include <linux/blkdev.h>
#include <linux/delay.h>
#include <linux/module.h>

#include "control.h"
#include "host_disk.h"

/* The control port makes one copy at a time. */
static DEFINE_SPINLOCK(port_lock);

static void copy(u64 offset, phys_addr_t to, u64 length)
{
	guard(spinlock)(&port_lock);
	writeq(offset, vba_control + VBA_CONTROL_COPY_FROM);
	writeq(to | length << VBA_COPY_LENGTH_SHIFT, vba_control + VBA_CONTROL_COPY_TO);
	while (readq(vba_control + VBA_CONTROL_COPY_TO))
		ndelay(100);
}

static void submit(struct bio *bio)
{
	struct bvec_iter place;
	struct bio_vec part;

	if (bio_op(bio) != REQ_OP_READ) {
		bio_io_error(bio);
		return;
	}
	bio_for_each_segment(part, bio, place)
		copy(place.bi_sector << SECTOR_SHIFT, bvec_phys(&part), part.bv_len);
	bio_endio(bio);
}

int vba_host_disk_init(void)
{
	static const struct block_device_operations operations = {.owner = THIS_MODULE,
								  .submit_bio = submit};
	struct gendisk *disk;

	if (!vba_control)
		return 0;
	disk = blk_alloc_disk(NULL, NUMA_NO_NODE);
	if (IS_ERR(disk))
		return PTR_ERR(disk);
	strscpy(disk->disk_name, VBA_ATTACHMENTS_DISK);
	disk->fops = &operations;
	disk->flags = GENHD_FL_NO_PART;
	set_capacity(disk, (1 + VBA_MAX_TENANTS) * VBA_ATTACHMENT_SPACING >> SECTOR_SHIFT);
	set_disk_ro(disk, true);
	return add_disk(disk);
}
