// SPDX-License-Identifier: GPL-2.0-only
/* Tells the simulator which tenant owns each PASID and channel, for the labels of statistics. */

#include <linux/io.h>
#include <linux/pci.h>
#include <linux/sched/signal.h>

#include "guest/abi/pci.h"
#include "guest/abi/tenant.h"
#include "tenant.h"

/* The control port's registers, or NULL on a machine that has no control port. */
static void __iomem *control;

void vba_announce_owner(enum vba_owned kind, u32 number)
{
	int tenant = vba_tenant_of_tag(rlimit_max(VBA_TENANT_LIMIT));

	if (control)
		writeq(kind | number << 8 | (u64)max(tenant, 0) << 32, control + VBA_CONTROL_OWNER);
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
