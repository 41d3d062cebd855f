/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef VBASIM_SLEEP_H
#define VBASIM_SLEEP_H

#include <linux/types.h>

struct pci_dev;

/* Serves VBA_IOC_SLEEP. */
int vba_channel_sleep(struct pci_dev *pci, u32 id, u32 tag);

#endif
