/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef VBASIM_TENANT_H
#define VBASIM_TENANT_H

#include "guest/abi/control.h"
#include "guest/abi/priority.h"

/* Returns the priority of the current process's queues and channels. */
enum vba_priority vba_current_priority(void);

/* Announces that a new PASID or channel belongs to the current process's tenant. */
void vba_announce_owner(enum vba_owned kind, u32 number);

#endif
