/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef VBASIM_RIGHTS_H
#define VBASIM_RIGHTS_H

#include "front_end.h"

/* Finds the written extent under `extent->offset`, and gives the channel a record for it. */
int vba_rights_grant(struct vba_holder *holder, struct vba_channel *channel, bool writable,
		     struct inode *inode, struct vba_extent *extent);

/*
 * These take away the records for some of the file's blocks, or all of the holder's records. They
 * return only when no command can reach those blocks.
 */
void vba_rights_withdraw(struct vba_holder *holder, struct inode *inode, u64 first, u64 end);
void vba_rights_end(struct vba_holder *holder);

#endif
