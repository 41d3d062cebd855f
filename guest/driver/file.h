/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the driver knows of a regular file.
 *
 * While any description of a file is direct, the drive holds the file's only true copy. The page
 * cache is then never trusted, and is dirty only in the course of a change by the kernel.
 *
 * Locks nest as: f_pos_lock, the inode's lock, an mmap lock, vba_file.lock. Unless a function
 * says otherwise, its caller holds vba_file.lock.
 */
#ifndef VBASIM_FILE_H
#define VBASIM_FILE_H

#include <linux/fs.h>
#include <linux/kref.h>
#include <linux/mm.h>
#include <linux/xarray.h>

#include "driver.h"

/* A range of logical blocks. */
struct vba_blocks {
	u64 first;
	u64 end;
};

#define VBA_NO_BLOCKS ((struct vba_blocks){0, 0})
#define VBA_LAST_BYTE ((loff_t)U32_MAX << PAGE_SHIFT)

/* In i_private, from the first open until the inode is evicted. */
struct vba_file {
	struct kref references; /* the inode's, and one per attachment */
	struct mutex lock;
	u32 number; /* among all files */
	struct inode *inode;
	struct list_head openers;
	struct list_head attachments;
	unsigned int direct;  /* openers that are VBA_DIRECT */
	unsigned int lenders; /* openers that have a shared page */
	pid_t changer;	      /* who has changed the metadata while it was direct */

	bool awaits_thaw; /* a freeze has kept the right to write from a mapping */
	bool watched;	  /* it has been direct, so its changes are bracketed */
	bool has_table;
	u32 layout; /* as in the shared pages */
	u16 device;
	struct xarray leaves;
	struct vba_blocks stale; /* where the table may differ from the extents */

	/* A change in progress, under the inode's lock. */
	unsigned int change_depth;
	struct vba_blocks to_fill;

	struct vba_opener *appender;
	loff_t append_limit;
	bool overhang; /* blocks reserved for appends lie past the end */
};

enum vba_interface {
	VBA_KERNEL,
	VBA_UNDECIDED, /* opened with O_FMAP, and no fmap() yet */
	VBA_DIRECT,
	VBA_REVOKED,
};

/* An open file description, in its private_data. */
struct vba_opener {
	struct list_head node;
	struct file *description;
	enum vba_interface interface;
	pid_t process;
	bool asked; /* it was opened with O_FMAP, or has been given to fmap() */
	bool memory_mapped;
	struct vba_open_file *shared;
	/* Our own copies of two of its fields. */
	u32 closes;
	u32 detaches;
};

static inline struct vba_file *vba_file_of(const struct inode *inode)
{
	return inode->i_private;
}

static inline struct vba_blocks vba_blocks_under(loff_t start, loff_t end)
{
	return (struct vba_blocks){start >> PAGE_SHIFT, DIV_ROUND_UP_ULL(end, PAGE_SIZE)};
}

/* sharing.c: who has the file open, and who may use it directly. */

void vba_file_put(struct vba_file *file);
void vba_revoke(struct vba_file *file);
/* The current process is about to change the metadata. May revoke. */
void vba_note_changer(struct vba_file *file);
/* The rest need no lock held. */
/* Calls `visit` with each file locked. Unless the file has lenders, its inode may be gone. */
void vba_for_each_file(void (*visit)(struct vba_file *file, void *argument), void *argument);
bool vba_may_overwrite(struct file *description);
int vba_on_open(struct file *description);
void vba_on_close(struct file *description);
void vba_on_release(struct file *description);
void vba_on_evict(struct inode *inode);
void vba_on_mmap(struct file *description);
void vba_on_async(struct kiocb *iocb, bool write);
/* Whatever stands in the way, the answer is a VBA of 0. */
void vba_fmap(struct file *description, u16 device, bool table, struct vba_attach *reply);
int vba_decline(struct file *description);
int vba_drop_table(struct file *description);

/* table.c: the leaves of FTEs. */

void vba_table_mark_stale(struct vba_file *file, struct vba_blocks blocks);
/* Returns how many entries there were. */
u64 vba_table_clear(struct vba_file *file, struct vba_blocks blocks);
/* Makes the stale part true, and links new leaves. The caller also holds the inode's lock. */
int vba_table_refresh(struct vba_file *file);
/* Frees the leaves that hold nothing below `size`. None may be linked. */
void vba_table_shrink(struct vba_file *file, loff_t size);

/* attachment.c: a file's place in an address space, and in its channel. */

/* Maps the file for this process, if it can. The caller holds the inode's lock, and not ours. */
void vba_attach(struct vba_opener *opener, bool table, struct vba_attach *reply);
/* The extent call. It takes both locks itself. */
int vba_extent_call(struct file *description, struct pci_dev *pci, struct vba_extent *extent);
void vba_link_leaf(struct vba_file *file, unsigned long index);
/* All of these return once no command can reach what they take away. */
void vba_invalidate_blocks(struct vba_file *file, struct vba_blocks blocks);
/* Returns whether the file is used through a channel. */
bool vba_withdraw_records(struct vba_file *file, struct vba_blocks blocks);
void vba_detach(struct vba_file *file, struct vba_opener *opener);
/* Detaches the openers for writing that are mapped in an address space or, with no `mm`, in any. */
void vba_detach_writers(struct vba_file *file, const struct mm_struct *mm);
/* Detaches the openers that have a dependent write under way. */
void vba_fail_dependent_writes(struct vba_file *file);
/* The opener is closed in an address space or, with no `mm`, in all. */
void vba_detach_closed(struct vba_file *file, struct vba_opener *opener, struct mm_struct *mm);

/* shared_page.c: struct vba_open_file. */

/* The caller also holds f_pos_lock. */
int vba_shared_create(struct vba_file *file, struct vba_opener *opener);
void vba_shared_free(struct vba_file *file, struct vba_opener *opener);
void vba_publish_size(struct vba_file *file, bool resizing);
/* Blocks are about to move or be freed, so processes must forget their extents. */
void vba_publish_new_layout(struct vba_file *file);
void vba_settle_times(struct vba_file *file);

/* append.c: the optimised append. */

/* Takes the lock itself. */
int vba_reserve(struct file *description, loff_t limit);
/* Gives the inode the size that direct appends have reached. */
void vba_settle_size(struct vba_file *file);
void vba_end_appends(struct vba_file *file);

/* change.c: the kernel's own use of a file that is, or was, direct. All take the lock. */

void vba_on_settle(struct inode *inode);
void vba_on_read(struct inode *inode, loff_t pos, size_t cached);
bool vba_watches(struct inode *inode, bool unwritten);
void vba_begin_write(struct kiocb *iocb, size_t count);
void vba_begin_setattr(struct inode *inode, const struct iattr *attr);
void vba_begin_fallocate(struct inode *inode, int mode, loff_t pos, loff_t length);
/* Any of the blocks, or the flags, may be about to change. */
void vba_on_upheaval(struct inode *inode);
void vba_end_change(struct inode *inode, bool done);
/* Gives back the blocks reserved for appends. Takes the inode's lock too. */
void vba_trim(struct inode *inode);

#endif
