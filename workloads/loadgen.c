// SPDX-License-Identifier: BSD-3-Clause

// The load generator: it starts the jobs, takes them through the warm-up and
// the measurement together, and reports their samples.

#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>

#include "guest/abi/arguments.h"
#include "guest/runtime/control.h"
#include "workloads/requests.h"

#define CHANGES "workload.changes"

// The end of a warm-up runs on the timed CPU. gem5's quick one, which fills
// the same caches, runs the rest.
static const uint64_t TIMED_WARMUP = 1000;

struct job
{
    pthread_t thread;
    uint64_t index;
    uint64_t *samples;
    uint64_t *ends; // only for a timeline
    uint64_t started;
    uint64_t finished;
};

static struct workload workload;
static const char *path;
static int threads_fd;
static cpu_set_t cores;
static int timer;

static struct
{
    pthread_barrier_t barrier;
    uint64_t finished_jobs;
    uint64_t changes;
} * shared;

static void *
allocate_shared(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        errx(1, "out of memory; raise guest.memory");
    return memory;
}

// The others would wait for it for ever. It has said what went wrong.
static void
child_ended(int number, siginfo_t *info, void *context)
{
    (void)number;
    (void)context;
    _exit(info->si_code == CLD_EXITED ? 1 : 128 + info->si_status);
}

// Returns true in the child, which must never end by itself unless it fails.
static bool
start_process(void)
{
    sigaction(SIGCHLD,
              &(struct sigaction){.sa_sigaction = child_ended,
                                  .sa_flags = SA_SIGINFO | SA_NOCLDSTOP},
              NULL);
    const pid_t child = fork();
    if (child < 0)
        err(1, "starting a process");
    if (child == 0)
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    return child == 0;
}

static _Noreturn void
idle(void)
{
    for (;;)
        pause();
}

// Another process waits for a timer, and then opens the file through the
// kernel, as in BypassD Figure 12.
static void
start_intruder(void)
{
    timer = timerfd_create(CLOCK_MONOTONIC, 0);
    if (timer < 0)
        err(1, "making a timer");
    if (!start_process())
        return;
    // It must not wait for a polling job to give up the core.
    uint64_t expiries = 0;
    if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){1}) != 0 ||
        read(timer, &expiries, sizeof expiries) < 0 ||
        syscall(SYS_open, path, O_RDONLY) < 0)
        err(1, "opening %s through the kernel", path);
    idle();
}

static void
begin(void)
{
    if (workload.change_ns)
        control_count(CHANGES, 0);
    control_begin();
    const struct itimerspec delay = {
        .it_value = {(time_t)(workload.revoke_ns / NS_PER_S),
                     (long)(workload.revoke_ns % NS_PER_S)}};
    if (workload.revoke_ns && timerfd_settime(timer, 0, &delay, NULL) != 0)
        err(1, "setting a timer");
}

// The first job takes a step while all the others wait.
static void
between_phases(uint64_t index, void (*step)(void))
{
    pthread_barrier_wait(&shared->barrier);
    if (index == 0 && step)
        step();
    pthread_barrier_wait(&shared->barrier);
}

static void
pin(uint64_t index)
{
    cpu_set_t core;
    CPU_ZERO(&core);
    CPU_SET(index % CPU_COUNT(&cores), &core);
    if (sched_setaffinity(0, sizeof core, &core) != 0)
        err(1, "pinning job %lu", index);
}

static void
visit_file(char *block)
{
    const int fd = open_direct(path, false);
    if (pread(fd, block, PATTERN_BLOCK, 0) != PATTERN_BLOCK || close(fd) != 0)
        err(1, "visiting %s", path);
}

// A process on a core of its own gains rights to the file and loses them, over
// and over. It spins in between, so that it ends as soon as the jobs do.
static _Noreturn void
change_permissions(void)
{
    char *block = allocate(PATTERN_BLOCK);
    pin(workload.jobs);
    visit_file(block);
    between_phases(workload.jobs, NULL);
    visit_file(block);
    between_phases(workload.jobs, NULL);
    for (uint64_t due = 0;
         __atomic_load_n(&shared->finished_jobs, __ATOMIC_RELAXED) <
         workload.jobs;) {
        const uint64_t time = now();
        if (time >= due) {
            due = time + workload.change_ns;
            visit_file(block);
            ++shared->changes;
        }
    }
    between_phases(workload.jobs, NULL);
    idle();
}

static void
read_each_extent(int fd)
{
    char *block = allocate(PATTERN_BLOCK);
    for (uint64_t i = 0; i < workload.extents; ++i) {
        const uint64_t offset =
            pattern_extent(&workload, i).logical * PATTERN_BLOCK;
        expect_whole(pread(fd, block, PATTERN_BLOCK, (off_t)offset),
                     MIN(PATTERN_BLOCK, workload.file_size - offset), offset);
    }
    free(block);
}

static void *
run_job(void *argument)
{
    struct job *job = argument;
    const size_t size = workload.ios * sizeof *job->samples;
    pin(job->index);
    memset(job->samples, 0, size);
    if (job->ends)
        memset(job->ends, 0, size);
    const int fd =
        workload.processes ? requests_open(&workload, path) : threads_fd;
    struct requester *requester = requester_start(&workload, fd, job->index);
    if (workload.primes && (workload.processes || job->index == 0))
        read_each_extent(fd);

    const uint64_t timed_warmup =
        MIN(workload.warmup_ios, MAX(TIMED_WARMUP, 2 * workload.iodepth));
    requests_run(requester, workload.warmup_ios - timed_warmup, NULL, NULL);
    between_phases(job->index, timing_start);
    requests_run(requester, timed_warmup, NULL, NULL);
    between_phases(job->index, begin);
    job->started = now();
    requests_run(requester, workload.ios, job->samples, job->ends);
    job->finished = now();
    __atomic_fetch_add(&shared->finished_jobs, 1, __ATOMIC_RELAXED);
    between_phases(job->index, control_end);
    return NULL;
}

static void
start_job(struct job *job)
{
    if (!workload.processes) {
        if (pthread_create(&job->thread, NULL, run_job, job) != 0)
            errx(1, "cannot start job %lu", job->index);
    } else if (start_process()) {
        run_job(job);
        idle();
    }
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
    for (const struct job *job = jobs; job < jobs + workload.jobs && job->ends;
         ++job) {
        for (uint64_t i = 0; i < workload.ios; ++i)
            job->ends[i] = (job->ends[i] - first) * PS_PER_NS;
        control_send(VBA_STREAM_SAMPLES, job->ends,
                     workload.ios * sizeof *job->ends);
    }

    if (workload.change_ns)
        control_count(CHANGES, shared->changes);
    const uint64_t requests = workload.jobs * workload.ios;
    printf("%lu requests, mean latency %lu ns\n", requests,
           total / MAX(requests, 1) / PS_PER_NS);
}

int
main(int argc, char **argv)
{
    const int first = workload_parse(&workload, argc, argv);
    if (first == 0 || argc != first + WORKLOAD_OPERANDS)
        errx(2, "usage: loadgen " WORKLOAD_USAGE);
    if (!workload.bs || workload.bs > workload.file_size || !workload.jobs ||
        !workload.ios || !workload.iodepth)
        errx(2, "BS, JOBS, IOS and DEPTH must be positive, and BS at most "
                "FILE_SIZE");
    path = argv[first];
    if (!control_open())
        err(1, "opening the control port");
    sched_getaffinity(0, sizeof cores, &cores);

    shared = allocate_shared(sizeof *shared);
    pthread_barrierattr_t attributes;
    pthread_barrierattr_init(&attributes);
    pthread_barrierattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_barrier_init(&shared->barrier, &attributes,
                         workload.jobs + (workload.change_ns ? 1 : 0));
    if (workload.revoke_ns)
        start_intruder();
    if (workload.change_ns && start_process())
        change_permissions();
    if (!workload.processes)
        threads_fd = requests_open(&workload, path);

    struct job *jobs = allocate_shared(workload.jobs * sizeof *jobs);
    const size_t size = workload.ios * sizeof *jobs->samples;
    for (uint64_t i = 0; i < workload.jobs; ++i) {
        jobs[i] = (struct job){
            .index = i,
            .samples = allocate_shared(size),
            .ends = workload.has_timeline ? allocate_shared(size) : NULL};
        if (i > 0)
            start_job(&jobs[i]);
    }
    run_job(&jobs[0]);
    for (uint64_t i = 1; !workload.processes && i < workload.jobs; ++i)
        pthread_join(jobs[i].thread, NULL);
    report(jobs);
    // An application's threads would still be at work under exit()'s handlers.
    fflush(stdout);
    _exit(0);
}
