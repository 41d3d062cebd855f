/* SPDX-License-Identifier: BSD-3-Clause */
/* The driver's calls: ioctls on an open ext4 file. */
#ifndef VBASIM_ABI_DRIVER_H
#define VBASIM_ABI_DRIVER_H

#include <linux/ioctl.h>

#include "types.h"

/*
 * A flag for open(): the caller will call fmap(). Without it, opening a file
 * revokes other processes' direct access.
 */
#define VBA_O_FMAP 010000000000

struct vba_fmap
{
    uint64_t vba;        /* of the first byte, or 0 for "use the kernel" */
    uint64_t length;     /* of the mapping */
    uint64_t file_size;  /* when it was mapped */
    uint32_t block_size; /* the drive's */
    uint32_t drive;      /* the drive's PCI requester ID */
};

/* In vba_open_file.size: the size may be raised, by compare-and-swap. */
#define VBA_SIZE_APPENDABLE (1ULL << 63)

/*
 * A page that the kernel shares with the users of one open file description.
 * The kernel trusts nothing in it.
 */
struct vba_open_file
{
    /* Moved by compare-and-swap. Negative while a system call is using it. */
    int64_t position;

    /* The kernel writes these. */
    uint32_t flags;    /* as F_GETFL gives them */
    uint32_t closes;   /* counts closes that ended a mapping */
    uint32_t detaches; /* counts all other ends but munmap() */
    uint8_t resizing;  /* the file may be longer than `size` */
    uint8_t many_writers;
    uint64_t size;
    uint64_t append_limit;
    uint64_t inode;

    /*
     * Processes write these. While `dependent_writes` is not 0, a write is
     * under way whose data or place depends on what the file held. If the
     * kernel then changes the file, or sets `many_writers`, it also ends the
     * mappings, so that the write fails.
     */
    uint32_t dependent_writes;
    /* The kernel turns these into timestamps. */
    uint8_t modified;
    uint8_t accessed;
};

struct vba_attach
{
    struct vba_fmap map;
    /* The file may grow to this size in place. A vba_open_file follows. */
    uint64_t room;
    /* As they were when the mapping was made. */
    uint32_t closes;
    uint32_t detaches;
    uint32_t writable;
    uint32_t revoked; /* there is no VBA because access was revoked */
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
 * descriptor has. munmap() undoes this call and the next two.
 */
#define VBA_IOC_FMAP _IOR(0xBD, 1, struct vba_fmap)
#define VBA_IOC_QUEUE _IOR(0xBD, 2, struct vba_queue)
/* fmap() with a fuller answer. Fails with EBUSY in a child of vfork(). */
#define VBA_IOC_ATTACH _IOR(0xBD, 3, struct vba_attach)
/* Takes back VBA_O_FMAP: the file counts as opened through the kernel. */
#define VBA_IOC_DECLINE _IO(0xBD, 4)
/*
 * Gives the file zeroed blocks, with FTEs, up to the byte that the argument
 * names, and makes its size appendable (BypassD section 5.1).
 */
#define VBA_IOC_RESERVE _IO(0xBD, 5)
/* Frees the table of a file that none uses directly: the next fmap() is cold.
 */
#define VBA_IOC_DROP_TABLE _IO(0xBD, 6)

#endif
