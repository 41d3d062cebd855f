// SPDX-License-Identifier: BSD-3-Clause

// The load generator: threads that each issue one pread() or pwrite() at a
// time to a file opened with O_DIRECT, and time every call.

#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "guest/runtime/control.h"
#include "workloads/pattern.h"
#include "workloads/timing.h"

enum
{
    PAGE = 4096,
};

struct job
{
    pthread_t thread;
    uint64_t index;
    struct pattern pattern;
    char *buffer;
    uint64_t *samples;
    uint64_t *ends; // only for a timeline
    uint64_t last_end;
    uint64_t started;
    uint64_t finished;
};

static struct workload workload;
static int fd;
static cpu_set_t cores;
static pthread_barrier_t barrier;
static bool has_timeline;
static uint64_t revoke_at; // nanoseconds into the measurement, or 0
static int timer;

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
    job->last_end = now();
    if (moved < 0)
        err(1, "request at offset %ld", offset);
    if ((size_t)moved != workload.bs)
        errx(1, "the file ends at offset %ld, before workload.file_size",
             offset + moved);
    return (job->last_end - start) * PS_PER_NS;
}

// Another process waits for a timer, and then opens the file through the
// kernel, as in BypassD Figure 12.
static void
start_intruder(const char *path)
{
    timer = timerfd_create(CLOCK_MONOTONIC, 0);
    const pid_t child = fork();
    if (timer < 0 || child < 0)
        err(1, "starting a second process");
    if (child > 0)
        return;
    // It must not wait for a polling job to give up the core.
    uint64_t expiries = 0;
    if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){1}) != 0 ||
        read(timer, &expiries, sizeof expiries) < 0 ||
        syscall(SYS_open, path, O_RDONLY) < 0)
        err(1, "opening %s through the kernel", path);
    for (;;)
        pause();
}

static void
begin(void)
{
    control_begin();
    const struct itimerspec delay = {
        .it_value = {(time_t)(revoke_at / NS_PER_S),
                     (long)(revoke_at % NS_PER_S)}};
    if (revoke_at && timerfd_settime(timer, 0, &delay, NULL) != 0)
        err(1, "setting a timer");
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

    between_phases(job, timing_start);
    for (uint64_t i = 0; i < workload.warmup_ios; ++i)
        timed_request(job);
    between_phases(job, begin);
    job->started = now();
    for (uint64_t i = 0; i < workload.ios; ++i) {
        job->samples[i] = timed_request(job);
        if (has_timeline)
            job->ends[i] = job->last_end;
    }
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
    timing_report(last - first);
    for (const struct job *job = jobs; job < jobs + workload.jobs; ++job)
        control_send(VBA_STREAM_SAMPLES, job->samples,
                     workload.ios * sizeof *job->samples);
    for (const struct job *job = jobs;
         has_timeline && job < jobs + workload.jobs; ++job) {
        for (uint64_t i = 0; i < workload.ios; ++i)
            job->ends[i] = (job->ends[i] - first) * PS_PER_NS;
        control_send(VBA_STREAM_SAMPLES, job->ends,
                     workload.ios * sizeof *job->ends);
    }

    const uint64_t requests = workload.jobs * workload.ios;
    printf("%lu requests, mean latency %lu ns\n", requests,
           total / requests / PS_PER_NS);
}

int
main(int argc, char **argv)
{
    int option = 0;
    while ((option = getopt(argc, argv, "+tr:")) != -1 && option != '?') {
        if (option == 't')
            has_timeline = true;
        else
            revoke_at = strtoull(optarg, NULL, 10);
    }
    if (option == '?' || argc - optind != 8)
        errx(
            2,
            "usage: loadgen [-t] [-r REVOKE_NS] FILE RW BS FILE_SIZE JOBS IOS "
            "WARMUP_IOS SEED");
    argv += optind - 1;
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
    if (revoke_at)
        start_intruder(argv[1]);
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
        if (has_timeline)
            jobs[i].ends = allocate(workload.ios * sizeof(uint64_t));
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
