/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef VBASIM_MONETA_H
#define VBASIM_MONETA_H

#include "drive.h"
#include "front_end.h"

/* Returns the drive's front end, which the first call sets up, or an error pointer. */
struct vba_moneta *vba_moneta_get(struct vba_drive drive);

/* Returns the drive's front end, or NULL if it has not been set up. */
struct vba_moneta *vba_moneta_find(struct pci_dev *pci);

/* Frees the channels' interrupt when the NVMe controller stops, and takes it when it is live. */
void vba_moneta_follow(struct pci_dev *pci, bool live);

/* These go around changes to the records. Unlocking waits until the drive has made the changes. */
void vba_moneta_lock(struct vba_moneta *moneta);
void vba_moneta_unlock(struct vba_moneta *moneta);

#endif
