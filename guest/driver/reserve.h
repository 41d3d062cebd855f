/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef VBASIM_RESERVE_H
#define VBASIM_RESERVE_H

#include <linux/fs.h>

/* Serves VBA_IOC_RESERVE. It takes the locks itself. */
int vba_reserve(struct file *description, loff_t limit);

#endif
