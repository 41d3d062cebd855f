/* SPDX-License-Identifier: BSD-3-Clause */
/* The priority of an NVMe submission queue, or of a channel of Moneta-D. */
#ifndef VBASIM_ABI_PRIORITY_H
#define VBASIM_ABI_PRIORITY_H

/* The values are those of NVMe's field QPRIO. */
enum vba_priority
{
    VBA_PRIORITY_URGENT,
    VBA_PRIORITY_HIGH,
    VBA_PRIORITY_MEDIUM,
    VBA_PRIORITY_LOW,
};

#endif
