// SPDX-License-Identifier: GPL-2.0-only
/* Finds the control port. */

#include <linux/pci.h>

#include "control.h"
#include "guest/abi/pci.h"

void __iomem *vba_control;

int vba_control_init(void)
{
	struct pci_dev *pci = pci_get_device(VBA_PCI_VENDOR, VBA_PCI_CONTROL, NULL);
	int err;

	if (!pci)
		return 0;
	err = pci_enable_device_mem(pci);
	if (err)
		return err;
	pci_set_master(pci);
	vba_control = pci_ioremap_bar(pci, 0);
	return vba_control ? 0 : -ENOMEM;
}
