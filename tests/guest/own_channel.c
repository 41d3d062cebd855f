// SPDX-License-Identifier: BSD-3-Clause

// own_channel dma|forward|sleep ROUNDS: an unprivileged program writes its own
// command words, and prints what became of each. Then its threads mix commands
// that must fail with ones that must not, on the one channel.

#include <sys/stat.h>
#include <sys/syscall.h>

#include "guest/shim/channel.h"
#include "tests/guest/own_queue.h"
#include "tests/guest/workers.h"

enum
{
    THREADS = 4,
};

struct file
{
    int fd;
    struct vba_attach attachment;
    struct vba_extent extent;
};

static struct channel channel;
static int drive; // any file on it
static struct file own, read_only;
static uint64_t secret_address;
static long rounds;

static int
ask(struct file *file, uint64_t offset)
{
    struct vba_extent extent = {.mapping = file->attachment.map.vba,
                                .channel = channel.layout.id,
                                .offset = offset};
    if (ioctl(file->fd, VBA_IOC_EXTENT, &extent) != 0)
        return errno;
    file->extent = extent;
    return 0;
}

static struct file
attach(int fd)
{
    struct file file = {.fd = fd};
    CHECK(ioctl(fd, VBA_IOC_SHARE, &file.attachment) == 0 &&
          file.attachment.map.vba && ask(&file, 0) == 0);
    return file;
}

static struct file
new_file(const char *path, char letter, int flags)
{
    char contents[BLOCK];
    memset(contents, letter, BLOCK);
    return attach(create(path, contents, flags | VBA_O_FMAP));
}

static enum vba_moneta_status
execute(unsigned tag, bool write, uint64_t address, uint32_t length)
{
    channel_issue(&channel, VBA_MONETA_COMMAND,
                  (struct vba_moneta_command){address, length, tag, write, 0});
    return channel_wait(&channel, tag, drive);
}

// A read that fails must bring nothing.
static void
show(const char *what, bool write, uint64_t address, uint32_t length)
{
    static const char *const names[] = {"pending", "ok", "denied", "invalid"};
    char *data = channel_slice(&channel, 1);
    memset(data, '#', BLOCK);
    const enum vba_moneta_status status = execute(1, write, address, length);
    CHECK((data[0] == '#') == (write || status != VBA_MONETA_OK));
    printf("%s: %s\n", what, names[status]);
}

static void
show_call(const char *what, int error)
{
    printf("%s: %s\n", what, strerrorname_np(error));
}

static void
try_others_blocks(void)
{
    const uint64_t start = own.extent.address;
    show("own file", false, start, BLOCK);
    show("own last byte, written", true, start + BLOCK - 1, 1);
    show("across its end", false, start + BLOCK - 1, 2);
    show("across its end, written", true, start + 1, BLOCK);
    show("across its start", false, start - 1, 2);
    show("another user's file", false, secret_address, 1);
    show("another user's file, written", true, secret_address, 1);
    show("the superblock", false, 1024, 1024);
    show("past the drive", false, UINT64_MAX >> (8 + channel.widths.length),
         2);
    show("read-only, read", false, read_only.extent.address, BLOCK);
    show("read-only, written", true, read_only.extent.address, 1);
}

static void
try_bad_calls(uint32_t others_channel)
{
    struct file file = new_file("sparse", 'h', O_RDWR);
    CHECK(ftruncate(file.fd, 3L * BLOCK) == 0 &&
          fallocate(file.fd, FALLOC_FL_KEEP_SIZE, 3L * BLOCK, BLOCK) == 0);
    show_call("extent of a hole", ask(&file, BLOCK));
    show_call("extent past the end", ask(&file, 3L * BLOCK));
    file.attachment = own.attachment;
    show_call("extent by another file's mapping", ask(&file, 0));
    struct vba_extent extent = {.mapping = own.attachment.map.vba,
                                .channel = others_channel};
    CHECK(ioctl(own.fd, VBA_IOC_EXTENT, &extent) != 0);
    show_call("extent for another's channel", errno);
    CHECK(ioctl(own.fd, VBA_IOC_SLEEP, others_channel << 8) != 0);
    show_call("sleep on another's channel", errno);
}

static void
do_unmap(const struct file *file)
{
    CHECK(munmap((void *)file->attachment.map.vba,
                 file->attachment.map.length) == 0);
}

static void
do_close(const struct file *file)
{
    CHECK(close(file->fd) == 0);
}

static void
do_truncate(const struct file *file)
{
    CHECK(ftruncate(file->fd, 0) == 0);
}

static void
do_punch(const struct file *file)
{
    CHECK(fallocate(file->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0,
                    BLOCK) == 0);
}

static void
do_revoke(const struct file *file)
{
    (void)file;
    const pid_t child = start_child();
    if (child == 0)
        _exit(open("passing", O_RDONLY) < 0);
    CHECK(status_of(child) == 0);
}

static void
do_set_id(const struct file *file)
{
    CHECK(fchmod(file->fd, S_ISUID | 0600) == 0);
}

static void
lose_rights(const char *what, void (*step)(const struct file *))
{
    unlink("passing");
    struct file file = new_file("passing", 'p', O_RDWR);
    CHECK(execute(0, true, file.extent.address, 1) == VBA_MONETA_OK);
    step(&file);
    show(what, false, file.extent.address, 1);
    show_call("  and the extent call", ask(&file, 0));
    close(file.fd);
}

static void *
mix(void *worker)
{
    const unsigned tag = (unsigned)(long)worker * 21 % 64;
    generator.state = tag;
    for (long round = 0; round < rounds; ++round) {
        const bool allowed = below(2);
        const uint64_t address =
            allowed ? read_only.extent.address : secret_address;
        *channel_slice(&channel, tag) = '#';
        CHECK(execute(tag, false, address, 1 + below(BLOCK)) ==
              (allowed ? VBA_MONETA_OK : VBA_MONETA_DENIED));
        CHECK(*channel_slice(&channel, tag) == (allowed ? 'r' : '#'));
    }
    return NULL;
}

static _Noreturn void
intrude(enum completion completion)
{
    const uint32_t others_channel = channel.layout.id;
    CHECK(setuid(NOBODY) == 0 &&
          channel_open(&channel, drive, completion, false));
    own = new_file("own", 'o', O_RDWR);
    read_only = new_file("read-only", 'r', O_RDONLY);
    try_others_blocks();
    try_bad_calls(others_channel);
    lose_rights("after munmap", do_unmap);
    lose_rights("after close", do_close);
    lose_rights("after truncation", do_truncate);
    lose_rights("after punching", do_punch);
    lose_rights("after revocation", do_revoke);
    lose_rights("after set-user-ID", do_set_id);
    run_workers(mix, 0, THREADS);
    show("after all that", false, own.extent.address, BLOCK);
    // It dies with commands in flight.
    for (unsigned tag = 0; tag < 64; ++tag)
        channel_issue(&channel, VBA_MONETA_COMMAND,
                      (struct vba_moneta_command){
                          tag % 2 ? own.extent.address : 0, 1, tag, 0, 0});
    exit(0);
}

int
main(int argc, char **argv)
{
    CHECK(argc == 3);
    rounds = strtol(argv[2], NULL, 10);
    const enum completion completion = argv[1][0] == 'd'   ? BY_DMA
                                       : argv[1][0] == 'f' ? BY_FORWARDING
                                                           : BY_SLEEPING;
    drive = open("workload.dat", O_RDONLY);
    CHECK(chmod(".", 0777) == 0 &&
          channel_open(&channel, drive, completion, false));
    const struct file secret = new_file("secret", 's', O_RDWR);
    secret_address = secret.extent.address;

    const pid_t child = start_child();
    if (child == 0)
        intrude(completion);
    CHECK(status_of(child) == 0);
    CHECK(execute(0, false, secret_address, BLOCK) == VBA_MONETA_OK);
    for (int i = 0; i < BLOCK; ++i)
        CHECK(channel_slice(&channel, 0)[i] == 's');
    CHECK(driver_count("channels") == 1 && driver_count("records") == 1);
    return 0;
}
