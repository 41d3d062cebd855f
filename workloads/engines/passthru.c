// SPDX-License-Identifier: BSD-3-Clause

// NVMe commands through io_uring, on the character device (I/O Passthru 4).

#include <linux/nvme_ioctl.h>
#include <stddef.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "workloads/engines/blocks.h"
#include "workloads/engines/device.h"
#include "workloads/engines/uring.h"

enum
{
    NOBODY = 65534,
};

struct passthru
{
    struct uring uring;
    struct blocks blocks;
    int device;
};

static void
queue(struct engine *engine, struct io *io)
{
    struct passthru *passthru = (struct passthru *)engine;
    const struct vba_nvme_command command =
        blocks_command(&passthru->blocks, io->access);
    const bool fixed = passthru->uring.fixed_buffers;
    struct io_uring_sqe *entry = io_uring_get_sqe(&passthru->uring.ring);
    io_uring_prep_rw(IORING_OP_URING_CMD, entry, passthru->device, NULL, 0, 0);
    entry->cmd_op = NVME_URING_CMD_IO;
    entry->uring_cmd_flags = fixed ? IORING_URING_CMD_FIXED : 0;
    entry->buf_index = 0;
    io_uring_sqe_set_data(entry, io);
    // The command starts within the entry, and runs on into its second half.
    *(struct nvme_uring_cmd *)((char *)entry +
                               offsetof(struct io_uring_sqe, addr3)) =
        (struct nvme_uring_cmd){.opcode = command.opcode,
                                .nsid = command.nsid,
                                .addr = (uintptr_t)io->buffer,
                                .data_len = engine->setup.bytes,
                                .cdw10 = command.dw10,
                                .cdw11 = command.dw11,
                                .cdw12 = command.dw12};
}

// The bare system call changes the user of this job's thread alone.
static void
give_up_root(const char *device)
{
    const struct rlimit unlimited = {RLIM_INFINITY, RLIM_INFINITY};
    if (chmod(device, 0666) != 0 ||
        setrlimit(RLIMIT_MEMLOCK, &unlimited) != 0 ||
        syscall(SYS_setresuid, NOBODY, NOBODY, NOBODY) != 0)
        err(1, "giving up root");
}

static struct engine *
start(const struct engine_setup *setup)
{
    struct passthru *passthru = allocate(sizeof *passthru);
    passthru->blocks = blocks_of(setup);
    const struct device device = device_of(setup->fd);
    if (setting_number("passthru.unprivileged"))
        give_up_root(device.character_path);
    passthru->device =
        open(device.character_path, fcntl(setup->fd, F_GETFL) & O_ACCMODE);
    if (passthru->device < 0)
        err(1, "%s", device.character_path);
    uring_open(&passthru->uring, setup,
               IORING_SETUP_SQE128 | IORING_SETUP_CQE32);
    passthru->uring.engine.queue = queue;
    return &passthru->uring.engine;
}

REGISTER_ENGINE("passthru", start)
