/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The driver's calls: ioctls on an open ext4 file. munmap() undoes each of
 * them.
 */
#ifndef VBASIM_ABI_DRIVER_H
#define VBASIM_ABI_DRIVER_H

#include <linux/ioctl.h>

#include "types.h"

struct vba_fmap
{
    uint64_t vba;        /* of the first byte, or 0 for "use the kernel" */
    uint64_t length;     /* of the mapping */
    uint64_t file_size;  /* when it was mapped */
    uint32_t block_size; /* the drive's */
    uint32_t drive;      /* the drive's PCI requester ID */
};

/*
 * Returns the address and layout of a new queue pair on the drive that holds
 * the file.
 */
struct vba_queue
{
    uint64_t address;
    uint64_t length;
    uint32_t entries;
    uint32_t max_transfer; /* bytes per command; the size of the DMA buffer */
};

/* Offsets into a queue's mapping. Everything in it is pinned. */
enum vba_queue_offset
{
    VBA_QUEUE_DOORBELL = 0x0000,
    VBA_QUEUE_SQ = 0x1000,
    VBA_QUEUE_CQ = 0x2000,
    VBA_QUEUE_PRP_LIST = 0x3000,
    VBA_QUEUE_BUFFER = 0x4000,
};

/*
 * fmap() of BypassD section 3.2. The mapping has the rights that the
 * descriptor has.
 */
#define VBA_IOC_FMAP _IOR(0xBD, 1, struct vba_fmap)
#define VBA_IOC_QUEUE _IOR(0xBD, 2, struct vba_queue)

#endif
