// SPDX-License-Identifier: BSD-3-Clause

#include "workloads/engines/uring.h"

#include <errno.h>
#include <fcntl.h>

#include "workloads/engines/blocks.h"
#include "workloads/engines/device.h"

struct block_uring
{
    struct uring uring;
    int fd;
    struct blocks blocks; // if `fd` is the block device's
};

static void
check(int result, const char *step)
{
    if (result < 0 && result != -EINTR)
        errx(1, "io_uring: %s: %s", step, strerror(-result));
}

static void
queue(struct engine *engine, struct io *io)
{
    struct block_uring *own = (struct block_uring *)engine;
    struct uring *uring = &own->uring;
    const uint64_t offset = own->blocks.extents
                                ? blocks_place(&own->blocks, io->access.offset)
                                : io->access.offset;
    const int plain = io->access.write ? IORING_OP_WRITE : IORING_OP_READ;
    const int fixed =
        io->access.write ? IORING_OP_WRITE_FIXED : IORING_OP_READ_FIXED;
    struct io_uring_sqe *entry = io_uring_get_sqe(&uring->ring);
    io_uring_prep_rw(uring->fixed_buffers ? fixed : plain, entry, own->fd,
                     io->buffer, engine->setup.bytes, offset);
    entry->buf_index = 0;
    io_uring_sqe_set_data(entry, io);
}

static size_t
reap(struct uring *uring, size_t most, struct io **ended)
{
    unsigned found = 0;
    unsigned head = 0;
    const struct io_uring_cqe *entry = NULL;
    io_uring_for_each_cqe(&uring->ring, head, entry)
    {
        if (found == most)
            break;
        struct io *io = io_uring_cqe_get_data(entry);
        if (entry->res > 0 && uring->success == 0)
            errx(1, "request at offset %lu: NVMe status %#x",
                 io->access.offset, entry->res);
        if (entry->res != uring->success)
            engine_expect(&uring->engine, io, entry->res);
        ended[found++] = io;
    }
    io_uring_cq_advance(&uring->ring, found);
    uring->has_reaped |= found > 0;
    return found;
}

// With SQ polling the job spins on the ring, as fio's does, and makes no
// calls. Linux may hand the first request to a worker, which then needs the
// job's core, so the job sleeps through that one.
static void
exchange(struct engine *engine, size_t count, struct io **ended)
{
    struct uring *uring = (struct uring *)engine;
    const bool spins = uring->sq_poll && uring->has_reaped;
    size_t found = 0;
    do {
        check(
            io_uring_submit_and_wait(&uring->ring, spins ? 0 : count - found),
            "submitting");
        while (spins && found < count && !io_uring_cq_ready(&uring->ring)) {
        }
        found += reap(uring, count - found, ended + found);
    } while (found < count);
}

// With completion polling and no thread of the kernel's, only a call finds an
// end.
static size_t
poll_once(struct engine *engine, size_t most, struct io **ended)
{
    struct uring *uring = (struct uring *)engine;
    if (uring->ring.flags & IORING_SETUP_IOPOLL && !uring->sq_poll)
        check(io_uring_get_events(&uring->ring), "polling");
    return reap(uring, most, ended);
}

// The kernel's thread starts on the job's core, and moves to its own when it
// first runs. A job that spun at once would keep it waiting for a timer tick.
// The worker that it needs for some writes likewise waits for a tick to start.
static void
sleep_until_it_has_run(struct io_uring *ring, bool writes)
{
    struct io_uring_cqe *done = NULL;
    struct io_uring_sqe *nothing = io_uring_get_sqe(ring);
    io_uring_prep_nop(nothing);
    io_uring_sqe_set_flags(nothing, writes ? IOSQE_ASYNC : 0);
    check(io_uring_submit(ring), "submitting");
    check(io_uring_wait_cqe(ring, &done), "starting the kernel's thread");
    io_uring_cqe_seen(ring, done);
}

void
uring_open(struct uring *uring, const struct engine_setup *setup,
           unsigned flags)
{
    *uring = (struct uring){.engine = {*setup, NULL, exchange, poll_once},
                            .sq_poll = setting_number("io_uring.sq_poll"),
                            .fixed_buffers =
                                setting_number("io_uring.fixed_buffers")};
    if (setting_number("io_uring.completion_poll"))
        flags |= IORING_SETUP_IOPOLL;
    if (uring->sq_poll)
        flags |= IORING_SETUP_SQPOLL | IORING_SETUP_SQ_AFF;
    struct io_uring_params parameters = {.flags = flags,
                                         .sq_thread_cpu = setup->spare_core};
    // The kernel's thread frees a batch's entries only after they may have
    // ended.
    check(io_uring_queue_init_params(2 * setup->depth, &uring->ring,
                                     &parameters),
          "making a ring");
    // Linux might else wake a worker behind a thread that spins.
    if (uring->sq_poll && CPU_COUNT(&setup->idle_cores) > 0)
        check(io_uring_register_iowq_aff(
                  &uring->ring, sizeof setup->idle_cores, &setup->idle_cores),
              "placing the workers");
    if (uring->sq_poll)
        sleep_until_it_has_run(
            &uring->ring, (fcntl(setup->fd, F_GETFL) & O_ACCMODE) != O_RDONLY);
    if (!uring->fixed_buffers)
        return;
    const struct iovec all = {(void *)setup->buffers->base,
                              window_bytes(setup->buffers, PATTERN_BLOCK)};
    check(io_uring_register_buffers(&uring->ring, &all, 1),
          "registering buffers");
}

static struct engine *
start(const struct engine_setup *setup)
{
    struct block_uring *own = allocate(sizeof *own);
    *own = (struct block_uring){.fd = setup->fd};
    if (setting_number("io_uring.block_device")) {
        own->blocks = blocks_of(setup);
        const struct device device = device_of(setup->fd);
        own->fd = open_direct(device.block_path, (fcntl(setup->fd, F_GETFL) &
                                                  O_ACCMODE) != O_RDONLY);
    }
    uring_open(&own->uring, setup, 0);
    own->uring.engine.queue = queue;
    own->uring.success = (int)setup->bytes;
    return &own->uring.engine;
}

REGISTER_ENGINE("io_uring", start)
