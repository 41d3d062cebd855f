// SPDX-License-Identifier: BSD-3-Clause

// races CASE PROCESSES THREADS ROUNDS: workers use one file at the same time,
// and check that it behaves as POSIX says. It passes without the shim too.

#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "tests/guest/workers.h"

enum
{
    PAGE = 4096,
    CELL = 24, // so that workers share blocks, and cells straddle them
    CELLS = 40,
    RECORD = 700,
    LARGE = 1 << 20,
};

static long workers, threads, rounds;
static __thread bool around_shim;
static int fd;
static pthread_barrier_t *barrier;
static uint8_t *seen;

static void
make_record(char record[RECORD], uint32_t number)
{
    memset(record, 'a' + (int)(number % 26), RECORD);
    memcpy(record, &number, sizeof number);
}

static void
tick_off(const char record[RECORD])
{
    uint32_t number = 0;
    char expected[RECORD];
    memcpy(&number, record, sizeof number);
    make_record(expected, number);
    CHECK(number < workers * rounds && memcmp(record, expected, RECORD) == 0);
    CHECK(__atomic_fetch_add(&seen[number], 1, __ATOMIC_RELAXED) == 0);
}

// Each worker owns every so-manyth cell, and must never lose a write to it.
// Now and then it does something else.
static void
write_cells(long worker, void (*disturb)(long worker, long round))
{
    char mine[CELLS][CELL] = {0};
    char found[CELL];
    for (long round = 0; round < rounds; ++round) {
        const long cell = (long)below(CELLS);
        const off_t offset = (cell * workers + worker) * CELL;
        CHECK(pread(fd, found, CELL, offset) == CELL);
        CHECK(memcmp(found, mine[cell], CELL) == 0);
        fill_randomly(mine[cell], CELL);
        if (disturb && round % 8 == 0)
            disturb(worker, round);
        CHECK((around_shim
                   ? syscall(SYS_pwrite64, fd, mine[cell], CELL, offset)
                   : pwrite(fd, mine[cell], CELL, offset)) == CELL);
    }
    pthread_barrier_wait(barrier);
    for (long cell = 0; cell < CELLS; ++cell) {
        CHECK(pread(fd, found, CELL, (cell * workers + worker) * CELL) ==
              CELL);
        CHECK(memcmp(found, mine[cell], CELL) == 0);
    }
}

static void
cells(long worker)
{
    write_cells(worker, NULL);
}

// The kernel writes one worker's cells, in the midst of the others' writes.
static void
mixed(long worker)
{
    around_shim = worker == 0;
    write_cells(worker, NULL);
}

// Has the kernel rewrite the end of the last block of cells, and beyond.
static void
resize(long worker, long round)
{
    const off_t end = CELLS * workers * CELL;
    char byte = 0;
    if (worker != 0)
        return;
    CHECK(ftruncate(fd, end + round % 3000 + 1) == 0);
    CHECK(pread(fd, &byte, 1, end) == 1 && byte == 0);
    CHECK(syscall(SYS_pwrite64, fd, "x", 1, end) == 1);
    CHECK(fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, end,
                    PAGE) == 0);
}

static void
resized(long worker)
{
    write_cells(worker, resize);
}

static void
intrude(long worker, long round)
{
    if (worker == 0 && round == rounds / 16 * 8) {
        const pid_t child = fork();
        if (child == 0)
            _exit(syscall(SYS_open, "file", O_RDONLY) < 0);
        CHECK(status_of(child) == 0);
    }
}

static void
revoked(long worker)
{
    write_cells(worker, intrude);
}

// Every record is written once through the shared position, and read once.
static void
records(long worker)
{
    char record[RECORD];
    for (long round = 0; round < rounds; ++round) {
        make_record(record, worker * rounds + round);
        CHECK((round % 5 ? write(fd, record, RECORD)
                         : syscall(SYS_write, fd, record, RECORD)) == RECORD);
    }
    if (pthread_barrier_wait(barrier) != 0)
        CHECK(lseek(fd, 0, SEEK_CUR) == workers * rounds * RECORD &&
              lseek(fd, 0, SEEK_SET) == 0);
    pthread_barrier_wait(barrier);
    for (ssize_t length = 0; (length = read(fd, record, RECORD)) != 0;) {
        CHECK(length == RECORD);
        tick_off(record);
    }
    if (pthread_barrier_wait(barrier) != 0)
        CHECK(!memchr(seen, 0, workers * rounds));
}

// Whatever size a worker finds, all below it can be read and is whole.
static void
appends(long worker)
{
    char record[RECORD];
    char expected[RECORD];
    for (long round = 0; round < rounds; ++round) {
        make_record(record, worker * rounds + round);
        CHECK(write(fd, record, RECORD) == RECORD);
        struct stat status;
        CHECK(fstat(fd, &status) == 0);
        CHECK(pread(fd, record, RECORD,
                    (status.st_size / RECORD - 1) * RECORD) == RECORD);
        uint32_t number = 0;
        memcpy(&number, record, sizeof number);
        make_record(expected, number);
        CHECK(memcmp(record, expected, RECORD) == 0);
    }
    if (pthread_barrier_wait(barrier) == 0)
        return;
    CHECK(lseek(fd, 0, SEEK_END) == workers * rounds * RECORD);
    for (long i = 0; i < workers * rounds; ++i) {
        CHECK(pread(fd, record, RECORD, i * RECORD) == RECORD);
        tick_off(record);
    }
}

// Writes that take several commands do not interleave. Each write has a byte
// of its own, so a file that none of this round's writes reached is noticed.
static void
whole(long worker)
{
    static __thread char data[LARGE];
    for (long round = 0; round < rounds / 30; ++round) {
        const long first = 1 + round * workers;
        memset(data, (int)(first + worker), LARGE);
        CHECK(pwrite(fd, data, LARGE, 0) == LARGE);
        pthread_barrier_wait(barrier);
        memset(data, 0, LARGE);
        CHECK(pread(fd, data, LARGE, 0) == LARGE &&
              memcmp(data, data + 1, LARGE - 1) == 0);
        CHECK((uint8_t)(data[0] - first) < workers);
        pthread_barrier_wait(barrier);
    }
}

static void (*scenario)(long worker);

static void *
work(void *worker)
{
    generator.state = (uint64_t)worker << 32;
    pthread_barrier_wait(barrier);
    scenario((long)worker);
    return NULL;
}

static void
choose(const char *name)
{
    const struct
    {
        const char *name;
        void (*scenario)(long);
        long size;
        int flags;
    } cases[] = {
        {"cells", cells, CELLS * workers * CELL, 0},
        {"mixed", mixed, CELLS * workers * CELL, 0},
        {"resized", resized, CELLS * workers * CELL, 0},
        {"revoked", revoked, CELLS * workers * CELL, 0},
        {"position", records, workers * rounds * RECORD, 0},
        {"growth", records, 0, 0},
        {"whole", whole, LARGE, 0},
        {"appends", appends, 0, O_APPEND},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; ++i) {
        if (strcmp(cases[i].name, name) != 0)
            continue;
        scenario = cases[i].scenario;
        unlink("file");
        fd = open("file", O_RDWR | O_CREAT | cases[i].flags, 0644);
        CHECK(cases[i].size == 0 || fallocate(fd, 0, 0, cases[i].size) == 0);
    }
    CHECK(scenario);
}

int
main(int argc, char **argv)
{
    CHECK(argc == 5);
    const long processes = strtol(argv[2], NULL, 10);
    threads = strtol(argv[3], NULL, 10);
    rounds = strtol(argv[4], NULL, 10);
    workers = processes * threads;
    CHECK(workers <= MOST_WORKERS);
    seen = shared_memory(workers * rounds);
    barrier = shared_memory(sizeof *barrier);
    pthread_barrierattr_t attributes;
    pthread_barrierattr_init(&attributes);
    pthread_barrierattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_barrier_init(barrier, &attributes, workers);
    choose(argv[1]);

    // The first process to change the file's metadata is this one.
    long process = processes - 1;
    while (process > 0 && start_child() != 0)
        --process;
    run_workers(work, process, threads);
    expect_children_to_succeed();
    return 0;
}
