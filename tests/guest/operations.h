// SPDX-License-Identifier: BSD-3-Clause
#pragma once

// Random file operations whose outcomes depend on nothing but their order.

#include <fcntl.h>
#include <linux/aio_abi.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "tests/guest/check.h"

enum
{
    SPAN = 1 << 18,
    PAGE = 4096,
    LONG_AGO = 1000000000,
};

enum rights
{
    READ,
    OVERWRITE,
    RESHAPE,
};

struct step
{
    int *fd;
    const char *path; // to open, if the step is to
    enum rights rights;
    bool may_leave; // use calls that end direct access
    char *data;     // SPAN bytes, page aligned
    long length;
    long offset;
};

static long
amount(long limit)
{
    const long any = (long)below(limit);
    return below(2) ? any : below(2) ? any / 512 * 512 : any / PAGE * PAGE;
}

static long
digest(const char *data, long length)
{
    unsigned long sum = length;
    long i = 0;
    for (unsigned long word = 0; i + 8 <= length; i += 8) {
        memcpy(&word, data + i, 8);
        sum = (sum ^ word) * 0x100000001B3 + (sum >> 29);
    }
    for (; i < length; ++i)
        sum = sum * 31 + data[i];
    return length < 0 ? length : (long)(sum >> 1);
}

static long
size_of(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 ? status.st_size : -1;
}

static long
reopen(struct step *s)
{
    const int modes[] = {O_RDWR, O_RDWR, O_RDWR, O_RDWR, O_RDONLY, O_WRONLY};
    const int extras[] = {0,      0,       0,        0,      O_DIRECT,
                          O_SYNC, O_DSYNC, O_APPEND, O_TRUNC};
    int flags = O_CREAT | modes[below(6)];
    flags |= extras[below(s->rights == RESHAPE ? 9 : 7)];
    close(*s->fd);
    if (s->may_leave && below(4) == 0)
        *s->fd = (int)syscall(SYS_open, s->path, flags, 0644);
    else if (below(2))
        *s->fd = open(s->path, flags, 0644);
    else
        *s->fd = openat64(AT_FDCWD, s->path, flags, 0644);
    return fcntl(*s->fd, F_GETFL);
}

// Cuts the data into three parts, of which any may be empty.
static void
cut(const struct step *s, struct iovec parts[3])
{
    const long unit = fcntl(*s->fd, F_GETFL) & O_DIRECT ? PAGE : 1;
    const long first = (long)below(s->length + 1) / unit * unit;
    const long second = (long)below(s->length - first + 1) / unit * unit;
    parts[0] = (struct iovec){s->data, first};
    parts[1] = (struct iovec){s->data + first, second};
    parts[2] =
        (struct iovec){s->data + first + second, s->length - first - second};
}

static long
read_somehow(struct step *s)
{
    const int fd = *s->fd;
    // Whether ext4 refuses a misaligned direct read depends on the extents.
    if (fcntl(fd, F_GETFL) & O_DIRECT) {
        s->length &= -PAGE;
        s->offset &= -PAGE;
        lseek(fd, lseek(fd, 0, SEEK_CUR) & -PAGE, SEEK_SET);
    }
    struct iovec parts[3];
    cut(s, parts);
    switch (below(8)) {
    case 0:
    case 1:
        return digest(s->data, read(fd, s->data, s->length));
    case 2:
        return digest(s->data, readv(fd, parts, 3));
    case 3:
        return digest(s->data, preadv64(fd, parts, 3, s->offset));
    case 4:
        return digest(s->data,
                      preadv2(fd, parts, 3, below(2) ? -1 : s->offset, 0));
    case 5:
        return digest(s->data, syscall(SYS_read, fd, s->data, s->length));
    default:
        return digest(s->data, pread(fd, s->data, s->length, s->offset));
    }
}

static long
write_somehow(struct step *s)
{
    const int fd = *s->fd;
    const long size = size_of(fd);
    if (s->rights == READ)
        return read_somehow(s);
    if (s->rights != RESHAPE) {
        s->length = s->length < size ? s->length : size;
        s->offset %= size - s->length + 1;
        lseek(fd, s->offset, SEEK_SET);
    } else if (below(4) == 0) {
        s->offset = lseek(fd, 0, SEEK_END);
    }
    fill_randomly(s->data, s->length);
    struct iovec parts[3];
    cut(s, parts);
    const int options[] = {0, RWF_DSYNC, RWF_SYNC, RWF_APPEND};
    const long where = below(2) ? -1 : s->offset;
    switch (below(8)) {
    case 0:
    case 1:
        return write(fd, s->data, s->length);
    case 2:
        return writev(fd, parts, 3);
    case 3:
        return pwritev(fd, parts, 3, s->offset);
    case 4:
        return pwritev64v2(fd, parts, 3, where,
                           options[below(s->rights == RESHAPE ? 4 : 3)]);
    case 5:
        return syscall(SYS_write, fd, s->data, s->length);
    default:
        return pwrite64(fd, s->data, s->length, s->offset);
    }
}

static long
seek(struct step *s)
{
    const int whence = (int)below(3);
    return lseek(*s->fd, whence == SEEK_SET ? s->offset : s->offset - SPAN / 2,
                 whence);
}

static long
reshape(struct step *s)
{
    const int modes[] = {0,
                         FALLOC_FL_KEEP_SIZE,
                         FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                         FALLOC_FL_ZERO_RANGE,
                         FALLOC_FL_COLLAPSE_RANGE,
                         FALLOC_FL_INSERT_RANGE};
    const int mode = modes[below(6)];
    const long mask =
        mode >= FALLOC_FL_INSERT_RANGE || mode == FALLOC_FL_COLLAPSE_RANGE
            ? -PAGE
            : -1;
    if (s->rights != RESHAPE)
        return size_of(*s->fd);
    if (below(3) == 0)
        return below(2) ? ftruncate(*s->fd, s->offset)
                        : truncate(s->path, s->offset);
    return fallocate(*s->fd, mode, s->offset & mask, s->length & mask);
}

static long
duplicate(struct step *s)
{
    const int old = *s->fd;
    const unsigned how = below(4);
    if (how == 0) {
        *s->fd = dup(old);
    } else if (how == 1) {
        *s->fd = fcntl(old, F_DUPFD_CLOEXEC, 100);
    } else {
        const int other = open("/dev/zero", O_RDONLY);
        *s->fd = how == 2 ? dup2(old, other) : dup3(old, other, O_CLOEXEC);
    }
    return below(2) ? close(old) : syscall(SYS_close, old);
}

static long
change_flags(struct step *s)
{
    const int flag = s->rights == RESHAPE && below(2) ? O_APPEND : O_DIRECT;
    const int flags = fcntl(*s->fd, F_GETFL) & ~(O_APPEND | O_DIRECT);
    fcntl(*s->fd, F_SETFL, below(2) ? flags | flag : flags);
    return fcntl(*s->fd, F_GETFL);
}

static long
refused(struct step *s)
{
    const int fd = *s->fd;
    char *bad = (char *)(below(2) ? 4096UL : 0xFFFF800000000000);
    struct iovec part = {s->data, PAGE};
    volatile int count = -1;
    if (fcntl(fd, F_GETFL) & O_DIRECT)
        return s->rights == READ ? 0 : pwrite(fd, s->data, 100, 0);
    switch (below(7)) {
    case 0:
        return pread(fd, s->data, s->length, -1 - s->offset);
    case 1:
        return read(fd, bad, s->length);
    case 2:
        return pwrite(fd, bad, s->rights == RESHAPE ? s->length : 1,
                      s->rights == RESHAPE ? s->offset : 0);
    case 3:
        return readv(fd, (struct iovec *)bad, 2);
    case 4:
        return writev(fd, &part, count);
    case 5:
        return preadv2(fd, &part, 1, 0, 1 << 30);
    default:
        return pread(fd, s->data, s->length, INT64_MAX - s->offset);
    }
}

// Says whether the file was modified since the last such step.
static long
check_time(struct step *s)
{
    struct stat status;
    fstat(*s->fd, &status);
    futimens(*s->fd, (struct timespec[]){{LONG_AGO, 0}, {LONG_AGO, 0}});
    return status.st_size * 2 + (status.st_mtime != LONG_AGO);
}

static long
use_stream(struct step *s)
{
    const char *modes[] = {"r", "r+", "a+"};
    const unsigned mode = below(s->rights == RESHAPE ? 3 : 1);
    FILE *stream = fopen(s->path, modes[mode]);
    if (!stream)
        return -1;
    fseek(stream, s->offset, SEEK_SET);
    long outcome = digest(s->data, (long)fread(s->data, 1, s->length, stream));
    if (mode > 0) {
        fseek(stream, 0, SEEK_CUR);
        fprintf(stream, "%*ld", (int)below(9000), outcome);
    }
    outcome ^= ftell(stream);
    return fclose(stream) == 0 ? outcome : -1;
}

// A child, or the program that it becomes, reads at the shared position.
static long
read_in_child(struct step *s)
{
    if (fcntl(*s->fd, F_GETFL) & O_DIRECT)
        return 0;
    const unsigned how = below(4);
    char *arguments[] = {"posix_trace", "read", NULL};
    pid_t child = 0;
    if (how == 0) {
        posix_spawn_file_actions_t actions;
        posix_spawn_file_actions_init(&actions);
        posix_spawn_file_actions_adddup2(&actions, *s->fd, STDIN_FILENO);
        CHECK(posix_spawn(&child, "/proc/self/exe", &actions, NULL, arguments,
                          environ) == 0);
        posix_spawn_file_actions_destroy(&actions);
    } else if ((child = fork()) == 0) {
        if (how == 1)
            _exit((int)digest(s->data, read(*s->fd, s->data, 1000)) & 0x7F);
        dup2(*s->fd, STDIN_FILENO);
        // With no environment, it has no shim.
        execle("/proc/self/exe", arguments[0], arguments[1], NULL,
               how == 2 ? environ : NULL);
        _exit(127);
    }
    return status_of(child);
}

static long
copy_in_kernel(struct step *s)
{
    const int fd = *s->fd;
    int ends[2];
    if (fcntl(fd, F_GETFL) & O_DIRECT || pipe(ends) != 0)
        return 0;
    const long most = s->length % 20000;
    const unsigned how = below(s->rights == RESHAPE ? 3 : 2);
    long moved = 0;
    if (how == 2)
        moved = copy_file_range(fd, &(off_t){s->offset}, fd, NULL, most, 0);
    else if (how == 1)
        moved = splice(fd, NULL, ends[1], NULL, most, 0);
    else
        moved = sendfile(ends[1], fd, NULL, most);
    const int error = errno;
    if (how < 2 && moved > 0)
        moved = digest(s->data, read(ends[0], s->data, moved));
    close(ends[0]);
    close(ends[1]);
    errno = error;
    return moved;
}

static long
ask_kernel_for_position(struct step *s)
{
    int left = 0;
    size_of(*s->fd);
    return ioctl(*s->fd, FIONREAD, &left) == 0 ? left & INT32_MAX : -1;
}

static long
sync_somehow(struct step *s)
{
    return below(2) ? fsync(*s->fd) : fdatasync(*s->fd);
}

static long
through_mmap(struct step *s)
{
    if (!s->may_leave || size_of(*s->fd) <= 0)
        return 0;
    char *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED, *s->fd, 0);
    if (page == MAP_FAILED)
        return -1;
    const long before = (unsigned char)page[0]++;
    const long after = digest(s->data, pread(*s->fd, s->data, PAGE, 0));
    munmap(page, 1);
    // When a store sets the time depends on write-back.
    check_time(s);
    return before ^ after;
}

static long
asynchronously(struct step *s)
{
    static __thread aio_context_t context;
    static __thread pid_t owner;
    if (owner != getpid()) {
        context = 0;
        owner = getpid();
        CHECK(syscall(SYS_io_setup, 1, &context) == 0);
    }
    if (!s->may_leave && !(fcntl(*s->fd, F_GETFL) & O_DIRECT))
        return 0;
    const bool writes = s->may_leave && below(2);
    fill_randomly(s->data, PAGE);
    struct iocb request = {.aio_lio_opcode =
                               writes ? IOCB_CMD_PWRITE : IOCB_CMD_PREAD,
                           .aio_fildes = *s->fd,
                           .aio_buf = (uintptr_t)s->data,
                           .aio_nbytes = PAGE,
                           .aio_offset = s->offset & -PAGE};
    struct io_event event;
    if (syscall(SYS_io_submit, context, 1, (struct iocb *[]){&request}) != 1 ||
        syscall(SYS_io_getevents, context, 1, 1, &event, NULL) != 1)
        return -1;
    return digest(s->data, event.res < 0 ? 0 : event.res);
}

static const struct operation
{
    const char *name;
    unsigned weight;
    long (*run)(struct step *);
} operations[] = {
    {"read", 60, read_somehow},
    {"write", 50, write_somehow},
    {"seek", 12, seek},
    {"open", 14, reopen},
    {"reshape", 8, reshape},
    {"dup", 5, duplicate},
    {"fcntl", 3, change_flags},
    {"refused", 5, refused},
    {"time", 6, check_time},
    {"stdio", 5, use_stream},
    {"child", 2, read_in_child},
    {"copy", 3, copy_in_kernel},
    {"left", 2, ask_kernel_for_position},
    {"sync", 2, sync_somehow},
    {"mmap", 1, through_mmap},
    {"aio", 2, asynchronously},
};

// Does one operation, and logs its outcome.
static void
take_step(struct step step, FILE *log)
{
    const struct operation *end =
        operations + sizeof operations / sizeof *operations;
    unsigned total = 0;
    for (const struct operation *each = operations; each < end; ++each)
        total += each->weight;
    const struct operation *chosen = operations;
    for (unsigned draw = below(total); draw >= chosen->weight; ++chosen)
        draw -= chosen->weight;
    step.length = amount(below(30) ? 12000 : SPAN);
    step.offset = amount(SPAN);
    if (*step.fd < 0)
        reopen(&step);

    errno = 0;
    const long outcome = chosen->run(&step);
    const int error = outcome < 0 ? errno : 0;
    fprintf(log, "%s %s: %ld %d at %ld\n", step.path, chosen->name, outcome,
            error, lseek(*step.fd, 0, SEEK_CUR));
}
