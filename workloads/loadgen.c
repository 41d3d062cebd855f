// SPDX-License-Identifier: BSD-3-Clause

// The load generator: it starts the jobs, takes them through the warm-up and
// the measurement together, and reports their samples.

#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>

#include "guest/abi/arguments.h"
#include "guest/runtime/control.h"
#include "workloads/cores.h"
#include "workloads/requests.h"

#define CHANGES "workload.changes"

// The end of a warm-up runs on the timed CPU. gem5's quick one, which fills
// the same caches, runs the rest.
static const uint64_t TIMED_WARMUP = 1000;

static struct workload workload;
static const char *path;
static int threads_fd;
static cpu_set_t cores;
static int timer;
static struct pace *paces;

static struct
{
    pthread_barrier_t barrier;
    uint64_t started_jobs;
    uint64_t finished_jobs;
    uint64_t changes;
} * shared;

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
    if (!pin_to_core(&cores, index))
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

static void
warm_up(struct requester *requester, struct pace *pace, uint64_t count)
{
    pace_warm_up(pace, count);
    requests_run(requester, pace);
}

static void *
run_job(void *argument)
{
    struct pace *pace = argument;
    const uint64_t job = pace - paces;
    const bool opens = workload.processes || workload.file_per_job;
    pin(job);
    pace_touch(pace);
    const int fd =
        opens
            ? requests_open(&workload,
                            file_of_job(path, workload.file_per_job ? job : 0))
            : threads_fd;
    struct requester *requester = requester_start(&workload, fd, job);
    if (workload.primes && (opens || job == 0))
        read_each_extent(fd);

    const uint64_t timed_warmup =
        MIN(workload.warmup_ios, MAX(TIMED_WARMUP, 2 * workload.iodepth));
    warm_up(requester, pace, workload.warmup_ios - timed_warmup);
    between_phases(job, timing_start);
    warm_up(requester, pace, timed_warmup);
    between_phases(job, begin);
    if (workload.background &&
        __atomic_add_fetch(&shared->started_jobs, 1, __ATOMIC_RELAXED) ==
            workload.jobs)
        control_under_way();
    pace_begin(pace);
    requests_run(requester, pace);
    pace_end(pace);
    __atomic_fetch_add(&shared->finished_jobs, 1, __ATOMIC_RELAXED);
    between_phases(job, control_end);
    return NULL;
}

static void
start_job(struct pace *pace)
{
    pthread_t thread;
    if (!workload.processes) {
        if (pthread_create(&thread, NULL, run_job, pace) != 0)
            errx(1, "cannot start job %ld", pace - paces);
    } else if (start_process()) {
        run_job(pace);
        idle();
    }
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
    cores = cores_of_tenant();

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
    if (!workload.processes && !workload.file_per_job)
        threads_fd = requests_open(&workload, path);

    paces = paces_create(&workload);
    for (uint64_t job = 1; job < workload.jobs; ++job)
        start_job(&paces[job]);
    run_job(paces);
    paces_report(paces);
    if (workload.change_ns)
        control_count(CHANGES, shared->changes);
    // An application's threads would still be at work under exit()'s handlers.
    fflush(stdout);
    _exit(0);
}
