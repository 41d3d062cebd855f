/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef VBASIM_CHANGE_H
#define VBASIM_CHANGE_H

#include <linux/fs.h>

/* ext4 calls these functions, apart from vba_trim(). Their callers hold no lock of ours. */

/* Brings the inode's size and timestamps up to date with what processes have done directly. */
void vba_on_settle(struct inode *inode);

/* The kernel is about to read, and would take `cached` bytes from the page cache. */
void vba_on_read(struct inode *inode, loff_t pos, size_t cached);

/*
 * Returns whether an O_DIRECT overwrite by the kernel must count as a change, and so lock the inode
 * exclusively. `unwritten` says that it covers unwritten extents.
 */
bool vba_watches(struct inode *inode, bool unwritten);

/* Each of these three starts a change, under the inode's lock. vba_end_change() ends it. */
void vba_begin_write(struct kiocb *iocb, size_t count);
void vba_begin_setattr(struct inode *inode, const struct iattr *attr);
void vba_begin_fallocate(struct inode *inode, int mode, loff_t pos, loff_t length);
void vba_end_change(struct inode *inode, bool done);

/* Revokes access, because any of the file's blocks or flags may be about to change. */
void vba_on_upheaval(struct inode *inode);

/* Frees the unused blocks that were reserved for appends. It takes the inode's lock too. */
void vba_trim(struct inode *inode);

#endif
