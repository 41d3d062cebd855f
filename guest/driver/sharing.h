/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef VBASIM_SHARING_H
#define VBASIM_SHARING_H

#include "file.h"

/* Marks an opener as using the kernel, which revokes other processes' direct access. */
void vba_use_kernel(struct vba_file *file, struct vba_opener *opener);

/* The functions below take the file's lock themselves. */

/* Serves VBA_IOC_DECLINE. */
int vba_decline(struct file *description);

int vba_on_open(struct file *description);
/* One descriptor of the description is being closed. */
void vba_on_close(struct file *description);
/* The description's last reference has gone. */
void vba_on_release(struct file *description);
void vba_on_evict(struct inode *inode);
void vba_on_mmap(struct file *description);
void vba_on_async(struct kiocb *iocb, bool write);

#endif
