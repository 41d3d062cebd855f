// SPDX-License-Identifier: BSD-3-Clause

// garbage SEED ROUNDS: an unprivileged process fills its queue, its doorbell
// page and its shared page with garbage, while another reads and writes a
// file.

#include <linux/fs.h>
#include <sched.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "tests/guest/own_queue.h"

static uint64_t secret_lba;

// Plain random words would nearly all fail the first check.
static uint64_t
near(uint64_t valid)
{
    const uint64_t choices[] = {valid,
                                valid,
                                valid + below(64) * 512,
                                secret_lba,
                                secret_lba * 512,
                                valid ^ 1ULL << below(64),
                                pattern_random(&generator)};
    return choices[below(sizeof choices / sizeof *choices)];
}

static void
scribble(const struct ring *ring, uint64_t vba)
{
    struct vba_nvme_command *sq = (void *)(ring->base + VBA_QUEUE_SQ);
    for (uint32_t i = 0; i < ring->layout.entries; ++i) {
        const uint64_t address = near(vba);
        sq[i] = one_block(ring, below(4) ? below(10) : below(256), address);
        sq[i].prp1 = near(sq[i].prp1);
        sq[i].prp2 = near(ring->layout.address + VBA_QUEUE_PRP_LIST);
        sq[i].dw12 =
            below(2) ? sq[i].dw12 : below(below(2) ? 300 : UINT32_MAX);
        if (below(8) == 0)
            fill_randomly((char *)&sq[i], sizeof sq[i]);
    }
    uint64_t *list = (uint64_t *)(ring->base + VBA_QUEUE_PRP_LIST);
    list[below(32)] = near((uint64_t)ring->buffer);
    fill_randomly(ring->base + VBA_QUEUE_CQ + below(60) * 16, 16);

    for (int i = 0; i < 16; ++i) {
        const uint64_t value = below(4) ? below(ring->layout.entries)
                                        : pattern_random(&generator);
        volatile char *bell =
            ring->base +
            (below(4) ? below(2) * VBA_NVME_DOORBELL_STRIDE : below(512) * 8);
        if (below(8) == 0)
            *(volatile uint64_t *)bell = value;
        else if (below(8) == 0)
            *bell = (char)(value + *bell);
        else
            *(volatile uint32_t *)bell = value;
        syscall(SYS_getpid);
    }
}

// The kernel must not trust the shared page, whatever it then does to the
// file.
static void
corrupt(int fd, const struct vba_attach *mapping)
{
    char block[BLOCK] = "";
    ioctl(fd, VBA_IOC_RESERVE,
          below(4) ? below(1 << 18) : pattern_random(&generator) | 1ULL << 50);
    fill_randomly((char *)mapping->map.vba + mapping->room,
                  sizeof(struct vba_open_file));
    struct stat status;
    CHECK(fstat(fd, &status) == 0 && status.st_size <= 1 << 19);
    syscall(SYS_read, fd, block, BLOCK);
    CHECK(syscall(SYS_pwrite64, fd, block, BLOCK, 0) == BLOCK);
    CHECK(syscall(SYS_pread64, fd, block, BLOCK, below(1 << 18)) >= 0);
    CHECK(!memmem(block, BLOCK, "secret", 6));
}

static void
attack(long rounds)
{
    CHECK(setuid(NOBODY) == 0);
    const int fd = create("own", (char[BLOCK]){0}, O_RDWR);
    for (long round = 0; round < rounds; ++round) {
        struct vba_attach mapping;
        struct ring ring;
        CHECK(ioctl(fd, VBA_IOC_ATTACH, &mapping) == 0 &&
              ring_open(&ring, fd));
        for (int i = 0; i < 4; ++i)
            scribble(&ring, mapping.map.vba);
        CHECK(!memmem(ring.buffer, BLOCK, "secret", 6));
        corrupt(fd, &mapping);
        ring_close(&ring);
        CHECK(munmap((void *)mapping.map.vba, mapping.map.length) == 0);
    }
    // These are left to the exit, with commands in flight.
    struct ring last;
    CHECK(ring_open(&last, fd));
    scribble(&last, fmap(fd).vba);
    _exit(0);
}

int
main(int argc, char **argv)
{
    CHECK(argc == 3 && chmod(".", 0777) == 0);
    generator.state = strtoul(argv[1], NULL, 10);
    char contents[BLOCK] = "secret";
    const int fd = create("secret", contents, O_RDWR);
    int block = 0;
    CHECK(ioctl(fd, FIBMAP, &block) == 0 && block > 0);
    try_fmap(fd);
    secret_lba = (uint64_t)block * BLOCK / block_size;

    const pid_t child = start_child();
    if (child == 0) {
        CHECK(close(fd) == 0);
        attack(strtol(argv[2], NULL, 10));
    }
    int status = 0;
    long rounds = 0;
    for (; waitpid(child, &status, WNOHANG) == 0; ++rounds) {
        fill_randomly(contents + 8, BLOCK - 8);
        CHECK(pwrite(fd, contents, BLOCK, 0) == BLOCK);
        sched_yield();
        CHECK(holds(fd, contents));
    }
    CHECK(status == 0 && holds(fd, contents));
    printf("%ld\n", 2 * rounds + 1);
    return 0;
}
