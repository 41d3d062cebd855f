// SPDX-License-Identifier: GPL-2.0-only
/* Finds the control port, and lets any process send samples through it. */

#include <linux/miscdevice.h>
#include <linux/mm.h>
#include <linux/pci.h>

#include "control.h"
#include "guest/abi/pci.h"

void __iomem *vba_control;

static phys_addr_t samples_page;

static int map_samples(struct file *file, struct vm_area_struct *area)
{
	area->vm_page_prot = pgprot_noncached(area->vm_page_prot);
	return vm_iomap_memory(area, samples_page, PAGE_SIZE);
}

static const struct file_operations samples_operations = {.owner = THIS_MODULE,
							  .mmap = map_samples};
static struct miscdevice samples_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = VBA_SAMPLES_DEVICE,
	.fops = &samples_operations,
	.mode = 0666,
};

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
	samples_page = pci_resource_start(pci, 0) + VBA_CONTROL_SAMPLES;
	return vba_control ? misc_register(&samples_device) : -ENOMEM;
}
