// SPDX-License-Identifier: BSD-3-Clause

// The load generator: threads that each issue one pread() or pwrite() at a
// time to a file opened with O_DIRECT, and time every call.

#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "guest/runtime/control.h"
#include "workloads/pattern.h"

enum
{
    PAGE = 4096,
    PS_PER_NS = 1000,
    TIMER_TRIALS = 256,
};

struct job
{
    pthread_t thread;
    uint64_t index;
    struct pattern pattern;
    char *buffer;
    uint64_t *samples;
    uint64_t started;
    uint64_t finished;
};

static struct workload workload;
static int fd;
static cpu_set_t cores;
static pthread_barrier_t barrier;
static struct vba_samples header;

static uint64_t
now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

// Filled, so that no page fault falls in the measurement.
static void *
allocate(size_t size)
{
    void *memory = NULL;
    if (posix_memalign(&memory, PAGE, size) != 0)
        errx(1, "out of memory; raise guest.memory");
    return memset(memory, 0xA5, size);
}

static uint64_t
timed_request(struct job *job)
{
    const struct access access = pattern_next(&job->pattern);
    const off_t offset = (off_t)access.offset;
    const uint64_t start = now();
    const ssize_t moved = access.write
                              ? pwrite(fd, job->buffer, workload.bs, offset)
                              : pread(fd, job->buffer, workload.bs, offset);
    const uint64_t latency = now() - start;
    if (moved < 0)
        err(1, "request at offset %ld", offset);
    if ((size_t)moved != workload.bs)
        errx(1, "the file ends at offset %ld, before workload.file_size",
             offset + moved);
    return latency * PS_PER_NS;
}

static void
start_timing(void)
{
    control_mark(VBA_MARK_TIMED, 0);
    uint64_t total = 0;
    for (int i = -TIMER_TRIALS; i < TIMER_TRIALS; ++i) {
        const uint64_t start = now();
        const uint64_t elapsed = now() - start;
        total += i < 0 ? 0 : elapsed;
    }
    header.timer_overhead_ps = total * PS_PER_NS / TIMER_TRIALS;
}

// The first job takes a step while all the others wait.
static void
between_phases(const struct job *job, void (*step)(void))
{
    pthread_barrier_wait(&barrier);
    if (job->index == 0)
        step();
    pthread_barrier_wait(&barrier);
}

static void *
run_job(void *argument)
{
    struct job *job = argument;
    cpu_set_t core;
    CPU_ZERO(&core);
    CPU_SET(job->index % CPU_COUNT(&cores), &core);
    if (sched_setaffinity(0, sizeof core, &core) != 0)
        err(1, "pinning job %lu", job->index);

    between_phases(job, start_timing);
    for (uint64_t i = 0; i < workload.warmup_ios; ++i)
        timed_request(job);
    between_phases(job, control_begin);
    job->started = now();
    for (uint64_t i = 0; i < workload.ios; ++i)
        job->samples[i] = timed_request(job);
    job->finished = now();
    between_phases(job, control_end);
    return NULL;
}

static void
report(const struct job *jobs)
{
    uint64_t first = UINT64_MAX;
    uint64_t last = 0;
    uint64_t total = 0;
    for (const struct job *job = jobs; job < jobs + workload.jobs; ++job) {
        first = job->started < first ? job->started : first;
        last = job->finished > last ? job->finished : last;
        for (uint64_t i = 0; i < workload.ios; ++i)
            total += job->samples[i];
    }
    header.elapsed_ps = (last - first) * PS_PER_NS;
    control_send(VBA_STREAM_SAMPLES, &header, sizeof header);
    for (const struct job *job = jobs; job < jobs + workload.jobs; ++job)
        control_send(VBA_STREAM_SAMPLES, job->samples,
                     workload.ios * sizeof *job->samples);

    const uint64_t requests = workload.jobs * workload.ios;
    printf("%lu requests, mean latency %lu ns\n", requests,
           total / requests / PS_PER_NS);
}

int
main(int argc, char **argv)
{
    if (argc != 9)
        errx(2,
             "usage: loadgen FILE RW BS FILE_SIZE JOBS IOS WARMUP_IOS SEED");
    workload.rw = argv[2];
    uint64_t *const numbers[] = {&workload.bs,         &workload.file_size,
                                 &workload.jobs,       &workload.ios,
                                 &workload.warmup_ios, &workload.seed};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; ++i)
        *numbers[i] = strtoull(argv[3 + i], NULL, 10);
    if (!workload.bs || workload.bs > workload.file_size || !workload.jobs ||
        !workload.ios)
        errx(2, "BS, JOBS and IOS must be positive, and BS at most FILE_SIZE");
    if (!control_open())
        err(1, "opening the control port");
    fd = open(argv[1],
              O_DIRECT |
                  (pattern_start(&workload, 0).writes ? O_RDWR : O_RDONLY));
    if (fd < 0)
        err(1, "%s", argv[1]);

    sched_getaffinity(0, sizeof cores, &cores);
    pthread_barrier_init(&barrier, NULL, workload.jobs);
    struct job *jobs = allocate(workload.jobs * sizeof *jobs);
    for (uint64_t i = 0; i < workload.jobs; ++i) {
        jobs[i] =
            (struct job){.index = i,
                         .pattern = pattern_start(&workload, i),
                         .buffer = allocate(workload.bs),
                         .samples = allocate(workload.ios * sizeof(uint64_t))};
        if (i > 0 &&
            pthread_create(&jobs[i].thread, NULL, run_job, &jobs[i]) != 0)
            errx(1, "cannot start job %lu", i);
    }
    run_job(&jobs[0]);
    for (uint64_t i = 1; i < workload.jobs; ++i)
        pthread_join(jobs[i].thread, NULL);
    report(jobs);
    return 0;
}
