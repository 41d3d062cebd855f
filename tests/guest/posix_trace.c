// SPDX-License-Identifier: BSD-3-Clause

// posix_trace SEED ROUNDS STEPS PROCESSES THREADS: prints the outcomes of
// random file operations, which must be the same with and without the shim.
//
// In each round, every thread of every process takes STEPS turns on the file
// "shared". Between turns, and so at the same time as the others, it works on
// a file of its own. The rounds differ in who may change the shared file's
// extents: none, the first process, or all. In the last kind, workers also use
// calls that end direct access.

#include <semaphore.h>

#include "tests/guest/operations.h"
#include "tests/guest/workers.h"

enum
{
    SLOTS = 2,
};

static long seed, round_number, steps, processes, threads;
static sem_t *turns;
// All workers share one description, and those of a process another.
static int inherited;
static int of_process = -1;

static FILE *
open_log(long worker, const char *mode)
{
    char path[32];
    snprintf(path, sizeof path, "/tmp/log%ld", worker);
    FILE *log = fopen(path, mode);
    CHECK(log);
    return log;
}

// The file has no hole.
static int
open_full(const char *path)
{
    static const char zeros[SPAN];
    int fd = open(path, O_RDWR | O_CREAT | O_TRUNC, 0644);
    CHECK(write(fd, zeros, SPAN) == SPAN && close(fd) == 0);
    return open(path, O_RDWR);
}

static void *
work(void *argument)
{
    const long worker = (long)argument;
    generator.state = (seed * 1000 + round_number) * MOST_WORKERS + worker;
    generator.state = pattern_random(&generator);
    FILE *log = open_log(worker, "w");
    char own_path[32];
    snprintf(own_path, sizeof own_path, "own%ld", worker);
    int own[SLOTS] = {-1, -1};
    int of_thread = -1;
    int *const shared[] = {&inherited, &of_process, &of_thread};
    const bool wild = round_number % 3 == 2;
    enum rights rights = wild || worker < threads ? RESHAPE : READ;
    rights = round_number % 3 == 0 ? OVERWRITE : rights;
    CHECK(close(open_full(own_path)) == 0);
    char *data = aligned_alloc(PAGE, SPAN);

    for (long i = 0; i < steps; ++i) {
        take_step((struct step){&own[below(SLOTS)], own_path, RESHAPE, wild,
                                data, 0, 0},
                  log);
        CHECK(sem_wait(&turns[worker]) == 0);
        take_step((struct step){shared[below(3)], "shared", rights, wild, data,
                                0, 0},
                  log);
        CHECK(sem_post(&turns[(worker + 1) % (processes * threads)]) == 0);
    }
    free(data);
    CHECK(fclose(log) == 0);
    return NULL;
}

static void
run_round(void)
{
    for (long worker = 0; worker < MOST_WORKERS; ++worker)
        CHECK(sem_init(&turns[worker], true, worker == 0) == 0);
    inherited = open_full("shared");
    for (long process = 0; process < processes; ++process) {
        if (start_child() != 0)
            continue;
        run_workers(work, process, threads);
        _exit(0);
    }
    CHECK(close(inherited) == 0);
    expect_children_to_succeed();

    for (long worker = 0; worker < processes * threads; ++worker) {
        FILE *log = open_log(worker, "r");
        for (char line[256]; fgets(line, sizeof line, log);)
            printf("%ld.%ld %s", round_number, worker, line);
        fclose(log);
    }
}

int
main(int argc, char **argv)
{
    if (argc == 2) {
        char data[1000];
        return (int)digest(data, read(STDIN_FILENO, data, sizeof data)) & 0x7F;
    }
    CHECK(argc == 6);
    long rounds = 0;
    long *const numbers[] = {&seed, &rounds, &steps, &processes, &threads};
    for (int i = 1; i < argc; ++i)
        *numbers[i - 1] = strtol(argv[i], NULL, 10);
    CHECK(processes * threads <= MOST_WORKERS);
    turns = shared_memory(MOST_WORKERS * sizeof *turns);
    for (; round_number < rounds; ++round_number)
        run_round();
    return 0;
}
