/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * PCI identities. 0x1234 is the vendor ID that emulated devices use by custom.
 */
#ifndef VBASIM_ABI_PCI_H
#define VBASIM_ABI_PCI_H

#define VBA_PCI_VENDOR 0x1234
#define VBA_PCI_IOMMU 0xBD01
#define VBA_PCI_SSD 0xBD02
#define VBA_PCI_CONTROL 0xBD03

#endif
