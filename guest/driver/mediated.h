/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef VBASIM_MEDIATED_H
#define VBASIM_MEDIATED_H

#include "drive.h"
#include "guest/abi/mediated.h"

int vba_mediated_init(void);

/* Serves VBA_IOC_MEDIATED_QUEUE. */
int vba_mediated_create(struct vba_drive drive, struct vba_mediated_queue *reply);

#endif
