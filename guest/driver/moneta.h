/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Moneta-D's kernel side: a drive's channels and its permission table.
 *
 * vba_moneta.lock nests inside vba_file.lock.
 */
#ifndef VBASIM_MONETA_H
#define VBASIM_MONETA_H

#include <linux/kref.h>
#include <linux/msi_api.h>
#include <linux/xarray.h>

#include "driver.h"
#include "records.h"

/* Made when a drive's first channel is asked for, and kept for good. */
struct vba_moneta {
	struct list_head node;
	struct pci_dev *pci;
	void __iomem *control;
	void __iomem *channel_pages;
	u32 channel_count;
	u32 tags;
	u32 buffer_size;
	u32 length_bits;
	bool checking;
	struct msi_map vector; /* its virq is 0 while the drive has none */

	/* The interrupt handler holds its lock, so a channel in it keeps its memory. */
	struct xarray channels;

	struct mutex lock; /* for the records, and each channel's `holders` and `open` */
	struct vba_records records;
};

struct vba_channel {
	struct kref references; /* the mapping's, and one per holder */
	struct vba_moneta *moneta;
	struct mm_struct *mm;
	u32 id;
	u32 flags; /* VBA_CHANNEL_* */
	bool open;
	bool mapped;
	struct list_head holders;

	/* These go when it is closed. */
	void __iomem *registers;
	u32 *completion_count;
	void *statuses;
	void *buffer;
};

/* An attachment's rights in a channel. */
struct vba_holder {
	struct vba_channel *channel; /* or none yet */
	struct list_head node;
	struct vba_owner owner;
};

/* moneta.c */

/* Returns an error pointer if the drive cannot be used. */
struct vba_moneta *vba_moneta_get(struct vba_drive drive);
/* Gives up the interrupt with the NVMe controller's, and takes it again once that is live. */
void vba_moneta_follow(struct pci_dev *pci, bool live);
/* Returns NULL if no channel has been asked for. */
struct vba_moneta *vba_moneta_find(struct pci_dev *pci);
void vba_moneta_lock(struct vba_moneta *moneta);
/* Returns once the drive has made the changes. */
void vba_moneta_unlock(struct vba_moneta *moneta);

/* channel.c */

int vba_channel_create(struct vba_drive drive, u32 flags, struct vba_channel_layout *reply);
/* Returns a reference to a channel of the current process, or NULL. */
struct vba_channel *vba_channel_get(struct pci_dev *pci, u32 id);
void vba_channel_put(struct vba_channel *channel);

/* completion.c */

int vba_completions_start(struct vba_moneta *moneta);
void vba_completions_stop(struct vba_moneta *moneta);
int vba_channel_sleep(struct pci_dev *pci, u32 id, u32 tag);

/* rights.c. The caller holds the file's lock. */

/* Finds the written extent under `extent->offset`, and gives the channel a record for it. */
int vba_rights_grant(struct vba_holder *holder, struct vba_channel *channel, bool writable,
		     struct inode *inode, struct vba_extent *extent);
/* These return once no command can reach what they take away. */
void vba_rights_withdraw(struct vba_holder *holder, struct inode *inode, u64 first, u64 end);
void vba_rights_end(struct vba_holder *holder);

#endif
