// SPDX-License-Identifier: BSD-3-Clause

// ring.h for path=mediated: every submit and every poll is a system call.

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

#include "guest/abi/mediated.h"
#include "guest/shim/kernel.h"
#include "guest/shim/ring.h"

enum
{
    // Programs expect the lowest descriptors for themselves.
    LOWEST_FD = 512,
};

static bool shares_region;
static bool dispatches_directly;
static bool skips_lookup;

void
ring_choose(char **environment)
{
    for (; environment && *environment; ++environment) {
        const char *entry = *environment;
        shares_region |= !strcmp(entry, "mediated.shared_region=1");
        dispatches_directly |= !strcmp(entry, "mediated.direct_dispatch=1");
        skips_lookup |= !strcmp(entry, "mediated.skip_lookup=1");
    }
}

static struct vba_region *
region(const struct ring *ring)
{
    return (void *)(ring->base + VBA_QUEUE_DOORBELL);
}

bool
ring_open(struct ring *ring, int fd)
{
    struct vba_mediated_queue queue = {
        .flags = skips_lookup ? VBA_MEDIATED_SKIPS_LOOKUP : 0};
    if (syscall(SYS_ioctl, fd, VBA_IOC_MEDIATED_QUEUE, &queue) != 0)
        return false;
    ring_lay_out(ring, &queue.layout);
    ring->handle = queue.handle;
    ring->fd = (int)syscall(SYS_fcntl, queue.fd, F_DUPFD_CLOEXEC, LOWEST_FD);
    if (ring->fd < 0)
        ring->fd = queue.fd;
    else
        syscall(SYS_close, queue.fd);
    return true;
}

static long
call(const struct ring *ring, uint16_t method, const void *data, size_t length)
{
    const unsigned long direct =
        method == VBA_METHOD_SUBMIT ? VBA_IOC_SUBMIT : VBA_IOC_POLL;
    struct vba_call own;
    *(shares_region ? &region(ring)->call : &own) =
        (struct vba_call){ring->handle, method, length, (uintptr_t)data};
    return syscall(
        SYS_ioctl, ring->fd, dispatches_directly ? direct : VBA_IOC_INVOKE,
        shares_region ? VBA_CALL_IN_REGION | ring->handle : (uintptr_t)&own);
}

// The program may have closed the descriptor, and have another by its number.
static bool
has_descriptor(const struct ring *ring)
{
    return syscall(SYS_ioctl, ring->fd, VBA_IOC_POLL,
                   VBA_CALL_IN_REGION | ring->handle) >= 0;
}

void
ring_close(struct ring *ring)
{
    if (has_descriptor(ring))
        syscall(SYS_close, ring->fd);
    munmap(ring->base, ring->layout.length);
    ring->base = NULL;
}

void
ring_submit(struct ring *ring, const struct vba_nvme_command *command)
{
    if (shares_region)
        region(ring)->command = *command;
    if (call(ring, VBA_METHOD_SUBMIT, command, sizeof *command) != 0)
        ring_close(ring);
}

void
ring_push(struct ring *ring, const struct vba_nvme_command *command)
{
    ring_submit(ring, command);
}

// A ring whose calls fail is closed, which waits for its commands. The request
// then goes to the kernel, and the next one opens another ring.
bool
ring_pop(struct ring *ring, struct vba_nvme_completion *entry)
{
    const long found = call(ring, VBA_METHOD_POLL, entry, sizeof *entry);
    if (found > 0 && shares_region)
        *entry = region(ring)->completion;
    if (found < 0)
        ring_close(ring);
    return found > 0;
}

uint16_t
ring_wait(struct ring *ring)
{
    while (ring->base) {
        struct vba_nvme_completion own = {0};
        if (ring_pop(ring, &own))
            return vba_nvme_status_of(own.status);
    }
    return VBA_NVME_TRANSFER_ERROR;
}
