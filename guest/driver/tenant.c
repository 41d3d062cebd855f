// SPDX-License-Identifier: GPL-2.0-only
/* Knows each tenant's priority, and tells the simulator who owns each PASID and channel. */

#include <linux/io.h>
#include <linux/moduleparam.h>
#include <linux/pci.h>

#include "guest/abi/pci.h"
#include "tenant.h"
#include "usage.h"

/* The control port's registers, or NULL on a machine that has no control port. */
static void __iomem *control;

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
	if (control)
		writeq(kind | number << 8 | (u64)vba_current_tenant() << 32,
		       control + VBA_CONTROL_OWNER);
}

int vba_tenant_init(void)
{
	struct pci_dev *pci = pci_get_device(VBA_PCI_VENDOR, VBA_PCI_CONTROL, NULL);
	int err;

	if (!pci)
		return 0;
	err = pci_enable_device_mem(pci);
	if (err)
		return err;
	control = pci_ioremap_bar(pci, 0);
	return control ? 0 : -ENOMEM;
}
