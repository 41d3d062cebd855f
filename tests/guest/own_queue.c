// SPDX-License-Identifier: BSD-3-Clause

// An unprivileged program that writes its own queue entries. It prints each
// request's status, and the fault that the IOMMU recorded for it.

#include <glob.h>
#include <linux/fs.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "tests/guest/own_queue.h"

static struct ring ring;
static int fault_log;
static char contents[BLOCK];
static char marker[BLOCK];

// Where root's process has what the other must not reach.
static struct
{
    uint64_t vba;
    uint64_t buffer;
} victim;

// A `buffer` of 0 is the queue's own.
static void
attempt(const char *name, uint8_t opcode, uint64_t vba, uint64_t buffer)
{
    memcpy(ring.buffer, marker, BLOCK);
    struct vba_nvme_command command = one_block(&ring, opcode, vba);
    command.prp1 = buffer ? buffer : command.prp1;
    const uint16_t status = ring_execute(&ring, &command);
    CHECK(status == VBA_NVME_OK || memcmp(ring.buffer, marker, BLOCK) == 0);

    char fault[256] = "";
    CHECK(pread(fault_log, fault, sizeof fault - 1, 0) >= 0);
    printf("%s: %#x %.*s\n", name, status, (int)strcspn(fault, " "), fault);
}

// Each right is used before it is lost, so that every cache holds it.
static void
try_buffers(uint64_t vba)
{
    char *page = mmap(NULL, BLOCK, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    page[0] = 1;
    attempt("own page", VBA_NVME_READ, vba, (uint64_t)page);
    CHECK(memcmp(page, contents, BLOCK) == 0);
    CHECK(mprotect(page, BLOCK, PROT_READ) == 0);
    attempt("read-only page as source", VBA_NVME_WRITE, vba, (uint64_t)page);
    attempt("read-only page", VBA_NVME_READ, vba, (uint64_t)page);
    CHECK(munmap(page, BLOCK) == 0);
    attempt("unmapped page", VBA_NVME_WRITE, vba, (uint64_t)page);
    attempt("physical address", VBA_NVME_READ, vba, 0x100000);
    attempt("kernel address", VBA_NVME_WRITE, vba, 0xFFFFFFFF81000000);
    attempt("doorbell as buffer", VBA_NVME_READ, vba, ring.layout.address);
    attempt("file as buffer", VBA_NVME_READ, vba, vba);
    attempt("file as source", VBA_NVME_WRITE, vba, vba);
}

static void
try_lost_files(void)
{
    const int unmapped = create("unmapped", contents, O_RDWR);
    const struct vba_fmap map = fmap(unmapped);
    attempt("before munmap", VBA_NVME_READ, map.vba, 0);
    CHECK(munmap((void *)map.vba, map.length) == 0);
    attempt("after munmap", VBA_NVME_READ, map.vba, 0);

    const int closed = create("closed", contents, O_RDWR);
    uint64_t vba = fmap(closed).vba;
    attempt("before close", VBA_NVME_WRITE, vba, 0);
    CHECK(syscall(SYS_close, closed) == 0);
    attempt("after close", VBA_NVME_WRITE, vba, 0);

    const int truncated = create("truncated", contents, O_RDWR);
    vba = fmap(truncated).vba;
    attempt("before truncation", VBA_NVME_READ, vba, 0);
    CHECK(ftruncate(truncated, 0) == 0);
    attempt("after truncation", VBA_NVME_READ, vba, 0);

    const int revoked = create("revoked", contents, O_RDWR);
    vba = fmap(revoked).vba;
    attempt("before revocation", VBA_NVME_READ, vba, 0);
    const pid_t child = start_child();
    if (child == 0)
        _exit(syscall(SYS_open, "revoked", O_RDONLY) < 0);
    CHECK(status_of(child) == 0);
    attempt("after revocation", VBA_NVME_READ, vba, 0);
    CHECK(try_fmap(revoked).vba == 0);

    const int privileged = create("privileged", contents, O_RDWR);
    vba = fmap(privileged).vba;
    attempt("before set-user-ID", VBA_NVME_WRITE, vba, 0);
    CHECK(fchmod(privileged, 04700) == 0);
    attempt("after set-user-ID", VBA_NVME_WRITE, vba, 0);
    attempt("mapped again", VBA_NVME_WRITE, fmap(privileged).vba, 0);
}

// Neither the process nor the kernel, on its behalf, takes an FTE for memory.
static void
try_ftes_as_memory(int fd)
{
    const struct vba_fmap map = fmap(fd);
    char *file = (char *)map.vba;
    const int direct = open("writable", O_RDWR | O_DIRECT);
    const int memory = open("/proc/self/mem", O_RDWR);
    char byte = 0;
    CHECK(syscall(SYS_read, direct, file, BLOCK) == -1 && errno == EFAULT);
    CHECK(syscall(SYS_write, direct, file, BLOCK) == -1 && errno == EFAULT);
    CHECK(syscall(SYS_futex, file, FUTEX_WAKE, 1) == -1 && errno == EFAULT);
    CHECK(memory >= 0 && pread(memory, &byte, 1, (off_t)file) == -1);
    CHECK(pwrite(memory, &byte, 1, (off_t)file) == -1);
    CHECK(mprotect(file, map.length, PROT_READ) != 0);
    CHECK(munmap(file, BLOCK) != 0);
    CHECK(madvise(file, map.length, MADV_DONTNEED) != 0);
    CHECK(madvise(file, map.length, MADV_DOFORK) != 0);
    void *elsewhere =
        mmap(NULL, map.length, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(elsewhere != MAP_FAILED);
    CHECK(mremap(file, map.length, map.length, MREMAP_MAYMOVE | MREMAP_FIXED,
                 elsewhere) == MAP_FAILED);
    CHECK(number_in("/proc/self/smaps_rollup", "Rss:") > 0);
    uint64_t entry = 1;
    const int pages = open("/proc/self/pagemap", O_RDONLY);
    CHECK(pread(pages, &entry, sizeof entry, (off_t)map.vba / BLOCK * 8) ==
              8 &&
          entry == 0);
    write_digit("/proc/self/clear_refs", "1");
    CHECK(mincore(file, BLOCK, (unsigned char *)&byte) == 0);
    CHECK(madvise(file, BLOCK, MADV_POPULATE_READ) != 0);
    CHECK(madvise(file, BLOCK, MADV_PAGEOUT) != 0);
    mlock(file, BLOCK);
    attempt("after all that", VBA_NVME_READ, map.vba, 0);

    // A child cannot inherit the mapping, so it makes its own.
    for (int writes = 0; writes < 2; ++writes) {
        const pid_t child = start_child();
        if (child == 0) {
            volatile char *first = (char *)fmap(fd).vba;
            _exit(writes ? (*first = 0) : *first);
        }
        CHECK(status_of(child) == 128 + SIGSEGV);
    }
}

// The doorbell page takes any store, and the mapping cannot be stretched.
static void
try_other_doorbells(int fd)
{
    struct ring own;
    CHECK(ring_open(&own, fd));
    CHECK(mremap(own.base, own.layout.length, 2 * own.layout.length,
                 MREMAP_MAYMOVE) == MAP_FAILED);
    CHECK(mremap(own.base, 0, 2UL * BLOCK, MREMAP_MAYMOVE) == MAP_FAILED);
    CHECK(remap_file_pages(own.base, BLOCK, 0, 1, 0) != 0);
    for (size_t offset = 0; offset < BLOCK; offset += sizeof(uint32_t))
        *(volatile uint32_t *)(own.base + VBA_QUEUE_DOORBELL + offset) = 1;
    glob_t bars;
    CHECK(glob("/sys/bus/pci/devices/*/resource0", 0, NULL, &bars) == 0);
    for (size_t i = 0; i < bars.gl_pathc; ++i)
        CHECK(open(bars.gl_pathv[i], O_RDWR) == -1 && errno == EACCES);
}

static void
attack(uint64_t secret_lba)
{
    CHECK(setuid(NOBODY) == 0 && prctl(PR_SET_DUMPABLE, 1) == 0);
    CHECK(open("secret", O_RDONLY) == -1 && errno == EACCES);
    const int writable = create("writable", contents, O_RDWR);
    const int read_only = create("read-only", contents, O_RDONLY);
    const uint64_t vba = fmap(writable).vba;
    const uint64_t read_only_vba = fmap(read_only).vba;
    CHECK(ring_open(&ring, writable));

    attempt("own file", VBA_NVME_READ, vba, 0);
    CHECK(memcmp(ring.buffer, contents, BLOCK) == 0);
    attempt("raw LBA", VBA_NVME_READ, secret_lba, 0);
    attempt("raw LBA, written", VBA_NVME_WRITE, secret_lba, 0);
    attempt("raw offset", VBA_NVME_WRITE, secret_lba * block_size, 0);
    attempt("another user's VBA", VBA_NVME_READ, victim.vba, 0);
    attempt("another process's memory", VBA_NVME_READ, vba, victim.buffer);
    attempt("its memory as source", VBA_NVME_WRITE, vba, victim.buffer);
    attempt("its doorbell", VBA_NVME_READ, vba,
            victim.buffer - VBA_QUEUE_BUFFER);
    attempt("past the end", VBA_NVME_READ, vba + BLOCK, 0);
    attempt("memory as file", VBA_NVME_READ, (uint64_t)ring.buffer, 0);
    attempt("read-only, read", VBA_NVME_READ, read_only_vba, 0);
    attempt("read-only, written", VBA_NVME_WRITE, read_only_vba, 0);
    attempt("read-only, zeroed", VBA_NVME_WRITE_ZEROES, read_only_vba, 0);
    CHECK(ioctl(read_only, VBA_IOC_RESERVE, 1 << 20) == -1 && errno == EBADF);
    try_buffers(vba);
    try_lost_files();
    try_ftes_as_memory(read_only);
    try_other_doorbells(writable);
    CHECK(holds(writable, contents) && holds(read_only, contents));
}

int
main(void)
{
    fill_randomly(contents, BLOCK);
    fill_randomly(marker, BLOCK);
    glob_t logs;
    CHECK(glob("/sys/bus/pci/devices/*/faults", 0, NULL, &logs) == 0);
    fault_log = open(logs.gl_pathv[0], O_RDONLY);
    CHECK(chmod(".", 0777) == 0);

    // The victim has used its file and its buffer, so the caches hold both.
    const int secret = create("secret", contents, O_RDWR);
    int secret_block = 0;
    CHECK(ioctl(secret, FIBMAP, &secret_block) == 0 && secret_block > 0);
    const struct vba_fmap map = fmap(secret);
    struct ring own;
    CHECK(ring_open(&own, secret));
    victim.vba = map.vba;
    victim.buffer = (uint64_t)own.buffer;
    struct vba_nvme_command command = one_block(&own, VBA_NVME_READ, map.vba);
    CHECK(ring_execute(&own, &command) == VBA_NVME_OK);
    // This waits in its queue, for a doorbell that nobody else may ring.
    command.opcode = VBA_NVME_WRITE_ZEROES;
    ((struct vba_nvme_command *)(own.base + VBA_QUEUE_SQ))[0] = command;
    ((struct vba_nvme_command *)(own.base + VBA_QUEUE_SQ))[1] = command;

    const pid_t child = start_child();
    if (child == 0) {
        // None of its own mappings may come to lie at the victim's addresses.
        const int fixed = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE;
        CHECK(mmap((void *)map.vba, map.length, PROT_NONE, fixed, -1, 0) !=
              MAP_FAILED);
        CHECK(mmap(own.base, own.layout.length, PROT_NONE, fixed, -1, 0) !=
              MAP_FAILED);
        CHECK(close(secret) == 0);
        attack((uint64_t)secret_block * BLOCK / block_size);
        exit(0);
    }
    CHECK(status_of(child) == 0);
    CHECK(memcmp(own.buffer, contents, BLOCK) == 0 && holds(secret, contents));
    command.opcode = VBA_NVME_READ;
    CHECK(ring_execute(&own, &command) == VBA_NVME_OK);
    return 0;
}
