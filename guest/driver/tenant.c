// SPDX-License-Identifier: GPL-2.0-only
/* Knows each tenant's priority, and tells the simulator who owns each PASID and channel. */

#include <linux/io.h>
#include <linux/moduleparam.h>

#include "control.h"
#include "tenant.h"
#include "usage.h"

static unsigned char priorities[VBA_MAX_TENANTS] = {[0 ... VBA_MAX_TENANTS - 1] =
							    VBA_PRIORITY_MEDIUM};
module_param_array(priorities, byte, NULL, 0644);
MODULE_PARM_DESC(priorities, "Each tenant's priority, from 0 (urgent) to 3 (low).");

enum vba_priority vba_current_priority(void)
{
	return priorities[vba_current_tenant()] & VBA_PRIORITY_LOW;
}

void vba_announce_owner(enum vba_owned kind, u32 number)
{
	if (vba_control)
		writeq(kind | number << 8 | (u64)vba_current_tenant() << 32,
		       vba_control + VBA_CONTROL_OWNER);
}
