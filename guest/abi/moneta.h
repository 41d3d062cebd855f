/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The drive's second front end: the channels and the permission table of
 * Moneta-D, sections 2 and 4. Every register is accessed as 64 bits.
 */
#ifndef VBASIM_ABI_MONETA_H
#define VBASIM_ABI_MONETA_H

#include "priority.h"
#include "types.h"

/* In BAR 0: the kernel's page of registers, and then a page per channel. */
#define VBA_MONETA_CONTROL 0x3EF000U
#define VBA_MONETA_CHANNEL_PAGES 0x400000U
#define VBA_MONETA_PAGE 4096U

enum vba_moneta_register
{
    /* Read. There are no channels if the command word is too narrow. */
    VBA_MONETA_CHANNELS = 0x00,
    VBA_MONETA_TAGS = 0x08,
    VBA_MONETA_BUFFER_SIZE = 0x10,
    VBA_MONETA_TABLE_ENTRIES = 0x18,
    VBA_MONETA_LENGTH_BITS = 0x20,
    VBA_MONETA_CHECKING = 0x28,
    VBA_MONETA_VECTOR = 0x30, /* its entry in the MSI-X table */
    /* Write: the physical address of an array of struct vba_moneta_change. */
    VBA_MONETA_UPDATE_ADDRESS = 0x38,
    /*
     * Write a count: make that many changes, after checking the commands that
     * came earlier and before checking any other. Read: unfinished updates.
     */
    VBA_MONETA_UPDATE = 0x40,
    /*
     * Read and clear: channels with new bits in TAG_STATUS, 32 at a time. The
     * drive interrupts when this stops being 0.
     */
    VBA_MONETA_CHANNEL_STATUS = 0x48,
    /*
     * Read and pop: 0, or the status in bits 0 to 7, the tag in 8 to 15 and
     * the channel above. A tag stays in use until its error has been read.
     */
    VBA_MONETA_ERROR_QUEUE = 0x50,
    /* For diagnosis. Write an index; read that root, and that entry. */
    VBA_MONETA_PEEK = 0x58,
    VBA_MONETA_PEEKED_ROOT = 0x60,
    VBA_MONETA_PEEKED_BLOCKS = 0x68,   /* first, and last in the high half */
    VBA_MONETA_PEEKED_CHILDREN = 0x70, /* left, and right in the high half */
    VBA_MONETA_PEEKED_FLAGS = 0x78,
};

#define VBA_MONETA_MOST_CHANGES 512U

/* CHANNEL_STATUS: a bit per channel, then the number of their group of 32. */
#define VBA_MONETA_GROUP_SIZE 32U
#define VBA_MONETA_MORE_GROUPS (1ULL << 62)
#define VBA_MONETA_HAS_ERRORS (1ULL << 63)

enum vba_moneta_channel_register
{
    /* Write a command word. One with a tag that is in use is ignored. */
    VBA_MONETA_COMMAND = 0x00,
    /* Read and clear: the tags that have succeeded with an interrupt. */
    VBA_MONETA_TAG_STATUS = 0x08,
    /* Write a command word, of which the tag and the interrupt bit count. */
    VBA_MONETA_FLUSH = 0x10,
};

/* The tag status table has one of these, in 32 bits, per cache line. */
enum vba_moneta_status
{
    VBA_MONETA_PENDING,
    VBA_MONETA_OK,
    VBA_MONETA_DENIED,  /* no one record allows all of it */
    VBA_MONETA_INVALID, /* it runs past the buffer or the drive */
};

#define VBA_MONETA_STATUS_STRIDE 64U

/*
 * The command word, from bit 0: write, interrupt, the tag, the length less
 * one, and the address on the drive. Tag k's data starts at the buffer's k-th
 * slice. Without the interrupt bit, the status goes to the table by DMA.
 */
struct vba_moneta_command
{
    uint64_t address; /* in bytes */
    uint32_t length;
    uint32_t tag;
    bool write;
    bool interrupt;
};

struct vba_moneta_widths
{
    uint32_t tag;
    uint32_t length;
};

#define VBA_MONETA_FLAG_BITS 2U

static inline uint64_t
vba_moneta_encode(struct vba_moneta_widths widths,
                  struct vba_moneta_command command)
{
    uint64_t word = command.address << widths.length | (command.length - 1);

    word = word << widths.tag | command.tag;
    return word << VBA_MONETA_FLAG_BITS | (command.interrupt ? 2 : 0) |
           (command.write ? 1 : 0);
}

static inline struct vba_moneta_command
vba_moneta_decode(struct vba_moneta_widths widths, uint64_t word)
{
    const uint64_t from_tag = word >> VBA_MONETA_FLAG_BITS;
    const uint64_t from_length = from_tag >> widths.tag;
    const struct vba_moneta_command command = {
        from_length >> widths.length,
        (uint32_t)(from_length & ((1ULL << widths.length) - 1)) + 1,
        (uint32_t)(from_tag & ((1ULL << widths.tag) - 1)), (word & 1) != 0,
        (word & 2) != 0};

    return command;
}

/* A node of a channel's tree. Entries count from 1, and 0 stands for none. */
struct vba_moneta_entry
{
    uint32_t first; /* in blocks of VBA_MONETA_BLOCK bytes */
    uint32_t last;
    uint32_t left;
    uint32_t right;
    uint32_t flags;
};

#define VBA_MONETA_BLOCK 4096U
#define VBA_MONETA_WRITABLE 1U
#define VBA_MONETA_RED 2U

enum vba_moneta_change_kind
{
    VBA_MONETA_SET_ENTRY,
    /* For the rest, the index is a channel. */
    VBA_MONETA_SET_ROOT,
    VBA_MONETA_OPEN,
    /* The update lasts until the channel's earlier commands have ended. */
    VBA_MONETA_FENCE,
    /* A fence, after which the drive leaves the channel's memory alone. */
    VBA_MONETA_CLOSE,
    /* A channel has medium priority when it is opened. */
    VBA_MONETA_SET_PRIORITY,
};

/* Physical addresses, page aligned. */
struct vba_moneta_memory
{
    uint64_t buffer;
    uint64_t statuses;
};

struct vba_moneta_change
{
    uint32_t kind;
    uint32_t index;
    union
    {
        struct vba_moneta_entry entry;
        uint32_t root;
        struct vba_moneta_memory memory;
        uint32_t priority; /* an enum vba_priority */
    };
};

#endif
