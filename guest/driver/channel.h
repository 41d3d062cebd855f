/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef VBASIM_CHANNEL_H
#define VBASIM_CHANNEL_H

#include "drive.h"
#include "front_end.h"

/* Serves VBA_IOC_CHANNEL. */
int vba_channel_create(struct vba_drive drive, u32 flags, struct vba_channel_layout *reply);

/* Returns a reference to a channel of the current process, or NULL. */
struct vba_channel *vba_channel_get(struct pci_dev *pci, u32 id);
void vba_channel_put(struct vba_channel *channel);

#endif
