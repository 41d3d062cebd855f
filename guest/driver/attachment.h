/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef VBASIM_ATTACHMENT_H
#define VBASIM_ATTACHMENT_H

#include "file.h"

struct pci_dev;

/*
 * Maps the file into the current process. If that fails, the reply keeps its VBA of 0. The caller
 * holds the inode's lock, and not the file's.
 */
void vba_attach(struct vba_opener *opener, bool table, struct vba_attach *reply);

/* Serves VBA_IOC_EXTENT. It takes the locks itself. */
int vba_extent_call(struct file *description, struct pci_dev *pci, struct vba_extent *extent);

/* Ends the attachments of an opener that was closed in `mm`, or everywhere if `mm` is NULL. */
void vba_detach_closed(struct vba_file *file, struct vba_opener *opener, struct mm_struct *mm);

#endif
