/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef VBASIM_APPEND_H
#define VBASIM_APPEND_H

#include "file.h"

/* Gives the inode the size that direct appends have reached. */
void vba_settle_size(struct vba_file *file);

/* Settles the size for the last time, and takes the right to append away. */
void vba_end_appends(struct vba_file *file);

#endif
