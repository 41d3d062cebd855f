/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Queue pairs that only the kernel touches: each submit and each poll is a
 * call, as in CoRD. Its section 4 has the steps that make the calls cheaper.
 */
#ifndef VBASIM_ABI_MEDIATED_H
#define VBASIM_ABI_MEDIATED_H

#include "driver.h"
#include "nvme.h"

/*
 * The descriptor's calls reach its own queue alone, whose handle is only
 * compared (CoRD 4.4, without giving the process a pointer).
 */
#define VBA_MEDIATED_SKIPS_LOOKUP 1U

/* The caller sets `flags`. */
struct vba_mediated_queue
{
    /* The mapping lacks both rings, and has a region for the doorbells' page.
     */
    struct vba_queue layout;
    uint32_t handle;
    int32_t fd; /* takes the calls below */
    uint32_t flags;
    uint32_t reserved;
};

enum vba_method
{
    /* Takes a command. Fails with EAGAIN if the queue is full. */
    VBA_METHOD_SUBMIT = 1,
    /* Returns 1 and gives a completion, or else returns 0. */
    VBA_METHOD_POLL,
};

struct vba_call
{
    uint32_t handle; /* of a queue of the caller's process */
    uint16_t method; /* only VBA_IOC_INVOKE reads this and the next */
    uint16_t length;
    uint64_t data; /* the address of the command or the completion */
};

/*
 * A call's argument is the address of a vba_call, or this plus a handle. All
 * the rest is then in that queue's region (CoRD 4.2).
 */
#define VBA_CALL_IN_REGION (1ULL << 63)

struct vba_region
{
    struct vba_call call;
    struct vba_nvme_completion completion;
    struct vba_nvme_command command;
};

/* On a file of the drive. The queue lasts until munmap() and close(). */
#define VBA_IOC_MEDIATED_QUEUE _IOWR(0xBD, 12, struct vba_mediated_queue)

/* Finds the method in a table. The other two go straight to it (CoRD 4.3). */
#define VBA_IOC_INVOKE _IOW(0xBD, 13, struct vba_call)
#define VBA_IOC_SUBMIT _IOW(0xBD, 14, struct vba_call)
#define VBA_IOC_POLL _IOW(0xBD, 15, struct vba_call)

#endif
