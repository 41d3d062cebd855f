/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef VBASIM_HOST_DISK_H
#define VBASIM_HOST_DISK_H

int vba_host_disk_init(void);

#endif
