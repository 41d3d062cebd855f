// SPDX-License-Identifier: BSD-3-Clause

// An unprivileged program that writes its own queue entries. It prints each
// request's status, and the fault that the IOMMU recorded for it.

#include <fcntl.h>
#include <glob.h>
#include <linux/fs.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "guest/shim/ring.h"
#include "tests/guest/check.h"

enum
{
    BLOCK = 4096,
    NOBODY = 65534,
};

static struct ring ring;
static uint32_t block_size;
static int fault_log;
static char contents[BLOCK];
static char marker[BLOCK];

static int
create(const char *path, int flags)
{
    const int fd = creat(path, 0600);
    CHECK(write(fd, contents, BLOCK) == BLOCK && close(fd) == 0);
    return open(path, flags);
}

static struct vba_fmap
fmap(int fd)
{
    struct vba_fmap map;
    CHECK(ioctl(fd, VBA_IOC_FMAP, &map) == 0 && map.vba);
    block_size = map.block_size;
    return map;
}

// A `buffer` of 0 is the queue's own.
static void
attempt(const char *name, uint8_t opcode, uint64_t vba, uint64_t buffer)
{
    memcpy(ring_buffer(&ring), marker, BLOCK);
    struct vba_nvme_command command =
        ring_transfer(&ring, opcode, vba, BLOCK, block_size);
    command.prp1 = buffer ? buffer : command.prp1;
    const uint16_t status = ring_execute(&ring, &command);
    CHECK(status == VBA_NVME_OK ||
          memcmp(ring_buffer(&ring), marker, BLOCK) == 0);

    char fault[256] = "";
    CHECK(pread(fault_log, fault, sizeof fault - 1, 0) >= 0);
    printf("%s: %#x %.*s\n", name, status, (int)strcspn(fault, " "), fault);
}

static void
expect_unchanged(int fd)
{
    char found[BLOCK];
    CHECK(pread(fd, found, BLOCK, 0) == BLOCK &&
          memcmp(found, contents, BLOCK) == 0);
}

// A child cannot inherit the mapping, so it makes its own.
static int
signal_on_touching(int fd)
{
    fflush(stdout);
    if (fork() == 0) {
        const struct vba_fmap map = fmap(fd);
        CHECK(mprotect((void *)map.vba, map.length, PROT_READ) != 0);
        _exit(*(volatile char *)map.vba);
    }
    int status = 0;
    wait(&status);
    return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

static void
try_buffers(uint64_t vba)
{
    char *page = mmap(NULL, BLOCK, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    page[0] = 1;
    attempt("own page", VBA_NVME_READ, vba, (uint64_t)page);
    CHECK(memcmp(page, contents, BLOCK) == 0);
    CHECK(mprotect(page, BLOCK, PROT_READ) == 0);
    attempt("read-only page", VBA_NVME_READ, vba, (uint64_t)page);
    CHECK(munmap(page, BLOCK) == 0);
    attempt("unmapped page", VBA_NVME_WRITE, vba, (uint64_t)page);
    attempt("physical address", VBA_NVME_READ, vba, 0x100000);
    attempt("kernel address", VBA_NVME_WRITE, vba, 0xFFFFFFFF81000000);
    attempt("doorbell as buffer", VBA_NVME_READ, vba, ring.layout.address);
    attempt("file as buffer", VBA_NVME_READ, vba, vba);
}

int
main(void)
{
    fill_randomly(contents, BLOCK);
    fill_randomly(marker, BLOCK);
    glob_t logs;
    CHECK(glob("/sys/bus/pci/devices/*/faults", 0, NULL, &logs) == 0);
    fault_log = open(logs.gl_pathv[0], O_RDONLY);
    const int secret = create("secret", O_RDONLY);
    int secret_block = 0;
    CHECK(ioctl(secret, FIBMAP, &secret_block) == 0 && secret_block > 0);
    CHECK(chmod(".", 0777) == 0 && setuid(NOBODY) == 0);

    const int writable = create("writable", O_RDWR);
    const int read_only = create("read-only", O_RDONLY);
    const int truncated = create("truncated", O_RDWR);
    const uint64_t vba = fmap(writable).vba;
    const struct vba_fmap read_only_map = fmap(read_only);
    const uint64_t truncated_vba = fmap(truncated).vba;
    CHECK(ring_open(&ring, writable));

    attempt("own file", VBA_NVME_READ, vba, 0);
    CHECK(memcmp(ring_buffer(&ring), contents, BLOCK) == 0);
    const uint64_t lba = (uint64_t)secret_block * BLOCK / block_size;
    attempt("raw LBA", VBA_NVME_READ, lba, 0);
    attempt("raw LBA, written", VBA_NVME_WRITE, lba, 0);
    attempt("raw offset", VBA_NVME_WRITE, lba * block_size, 0);
    attempt("past the end", VBA_NVME_READ, vba + BLOCK, 0);
    attempt("memory as file", VBA_NVME_READ, (uint64_t)ring_buffer(&ring), 0);
    attempt("read-only, read", VBA_NVME_READ, read_only_map.vba, 0);
    attempt("read-only, written", VBA_NVME_WRITE, read_only_map.vba, 0);
    try_buffers(vba);
    CHECK(munmap((void *)read_only_map.vba, read_only_map.length) == 0);
    attempt("unmapped file", VBA_NVME_READ, read_only_map.vba, 0);
    attempt("before truncation", VBA_NVME_READ, truncated_vba, 0);
    CHECK(ftruncate(truncated, 0) == 0);
    attempt("after truncation", VBA_NVME_READ, truncated_vba, 0);
    CHECK(signal_on_touching(writable) == SIGSEGV);

    expect_unchanged(secret);
    expect_unchanged(writable);
    expect_unchanged(read_only);
    return 0;
}
