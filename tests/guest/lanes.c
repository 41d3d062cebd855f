// SPDX-License-Identifier: BSD-3-Clause

// lanes THREADS DEPTH ROUNDS: asynchronous requests of whole blocks, which
// overlap on a queue, give what pread() and pwrite() would.

#include "tests/guest/either_way.h"
#include "tests/guest/workers.h"

enum
{
    SECTOR = 512,
    REGION = 32 * SECTOR, // each request in flight has one to itself
};

struct slot
{
    _Alignas(SECTOR) char data[REGION];
    char expected[REGION];
    struct vba_async io;
    off_t region;
    size_t skip;
    size_t length;
};

static long depth, rounds;
static int fd;
static struct slot *slots;

static void
start(struct slot *slot)
{
    slot->length = SECTOR * (1 + below(REGION / SECTOR));
    slot->skip = SECTOR * below((REGION - slot->length) / SECTOR + 1);
    const off_t offset = slot->region + (off_t)slot->skip;
    start_either_way(&slot->io, fd, slot->data, slot->expected + slot->skip,
                     slot->length, offset);
}

static void
finish(struct slot *slot)
{
    CHECK(vba_async_wait(&slot->io) == (ssize_t)slot->length);
    CHECK(memcmp(slot->data, slot->expected + slot->skip, slot->length) == 0);
    CHECK(pread(fd, slot->data, REGION, slot->region) == REGION &&
          memcmp(slot->data, slot->expected, REGION) == 0);
}

// It ends with its requests under way, for the main thread to finish.
static void *
work(void *worker)
{
    generator.state = (uint64_t)worker << 32;
    struct slot *own = &slots[(long)worker * depth];
    for (long i = 0; i < depth; ++i) {
        own[i].region = (&own[i] - slots) * REGION;
        start(&own[i]);
    }
    for (long round = 0; round < rounds; ++round) {
        struct slot *slot = &own[below(depth)];
        finish(slot);
        start(slot);
    }
    return NULL;
}

// A write of one byte reads its block first, and must not bring back what a
// write in flight has replaced.
static void
write_into_a_block_in_flight(struct slot *slot)
{
    memset(slot->data, 'n', SECTOR);
    vba_pwrite_async(&slot->io, fd, slot->data, SECTOR, 0);
    CHECK(pwrite(fd, "p", 1, 0) == 1 && vba_async_wait(&slot->io) == SECTOR);
    CHECK(pread(fd, slot->expected, SECTOR, 0) == SECTOR &&
          memcmp(slot->expected + 1, slot->data + 1, SECTOR - 1) == 0);
}

static void
fork_and_truncate_under_a_read(struct slot *slot)
{
    vba_pread_async(&slot->io, fd, slot->data, SECTOR, 0);
    const pid_t child = start_child();
    if (child == 0)
        _exit(vba_async_wait(&slot->io) != -1 || errno != ECANCELED);
    CHECK(status_of(child) == 0 && vba_async_wait(&slot->io) == SECTOR);

    vba_pread_async(&slot->io, fd, slot->data, REGION, 0);
    CHECK(ftruncate(fd, 3) == 0 && vba_async_wait(&slot->io) == 3);
}

int
main(int argc, char **argv)
{
    CHECK(argc == 4);
    const long threads = strtol(argv[1], NULL, 10);
    depth = strtol(argv[2], NULL, 10);
    rounds = strtol(argv[3], NULL, 10);
    slots = shared_memory(threads * depth * sizeof *slots);
    fd = open("workload.dat", O_RDWR);
    run_workers(work, 0, threads);
    for (long i = 0; i < threads * depth; ++i)
        finish(&slots[i]);
    static struct slot last;
    write_into_a_block_in_flight(&last);
    fork_and_truncate_under_a_read(&last);
    return 0;
}
