/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The file table entry (BypassD Figure 3): a leaf of an x86-64 page table that
 * maps 4 KiB of a file.
 *
 *   63   59 58    43 42     11 10  9  8..5   4   3..2   1    0
 *   | 11111 | DevID |  block  | 0 | 1 | 0 | FT=1 | 0 | R/W | P=0 |
 *
 * P is clear, so no CPU uses the entry as memory. Bits 9, 10 and 59 to 63 make
 * Linux take it for a poisoned PTE marker, which it leaves alone until the
 * range is unmapped. Linux's own markers never have FT set.
 */
#ifndef VBASIM_ABI_FTE_H
#define VBASIM_ABI_FTE_H

#include "types.h"

#define VBA_FTE_WRITABLE (1ULL << 1)
#define VBA_FTE_FT (1ULL << 4)
#define VBA_FTE_MARKER (0x1FULL << 59 | 1ULL << 9)
#define VBA_FTE_FIXED_BITS                                                    \
    (0x1FULL << 59 | 3ULL << 9 | 1ULL << 8 | VBA_FTE_FT | 1ULL)
#define VBA_FTE_BLOCK_SHIFT 11
#define VBA_FTE_DEVICE_SHIFT 43

/* `device` is a PCI requester ID, and `block` an LBA in units of 4 KiB. */
static inline uint64_t
vba_fte_make(uint16_t device, uint32_t block, bool writable)
{
    return VBA_FTE_MARKER | VBA_FTE_FT | (writable ? VBA_FTE_WRITABLE : 0) |
           (uint64_t)block << VBA_FTE_BLOCK_SHIFT |
           (uint64_t)device << VBA_FTE_DEVICE_SHIFT;
}

static inline bool
vba_is_fte(uint64_t entry)
{
    return (entry & VBA_FTE_FIXED_BITS) == (VBA_FTE_MARKER | VBA_FTE_FT);
}

static inline uint32_t
vba_fte_block(uint64_t entry)
{
    return (uint32_t)(entry >> VBA_FTE_BLOCK_SHIFT);
}

static inline uint16_t
vba_fte_device(uint64_t entry)
{
    return (uint16_t)(entry >> VBA_FTE_DEVICE_SHIFT);
}

#endif
