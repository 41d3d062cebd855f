/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef VBASIM_TENANT_H
#define VBASIM_TENANT_H

#include "guest/abi/control.h"

int vba_tenant_init(void);

/*
 * Announces that a new PASID or channel belongs to the current process's tenant. A process of no
 * tenant counts as tenant 0's.
 */
void vba_announce_owner(enum vba_owned kind, u32 number);

#endif
