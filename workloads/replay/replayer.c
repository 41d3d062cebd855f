// SPDX-License-Identifier: BSD-3-Clause

// Replays a trace with ordinary calls. Each thread takes the next request,
// waits until it is due, and makes it. So requests overlap as in the trace,
// for as long as a thread is free. In the background, it repeats the trace
// until it is stopped.

#include <pthread.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/uio.h>
#include <unistd.h>

#include "workloads/cores.h"
#include "workloads/discard.h"
#include "workloads/pace.h"
#include "workloads/replay/list.h"
#include "workloads/support.h"

// Requests that were due before any thread was free.
#define LATE_COUNTER "workload.late_requests"

enum
{
    // Longer requests share one buffer.
    OWN_BUFFER = 1 << 20,
    WARM_UP_ROUNDS = 4,
    TRIAL_SLEEP_NS = 20000,
    // Every thread has learnt the time of the first request by then.
    LEAD_NS = 2000,
    LOOK_NS = 1000000,
};

// The shim has this.
__attribute__((weak)) bool vba_flush_drive(int fd);

struct thread
{
    _Alignas(64) struct pace *pace;
    char *buffer;
    uint64_t wakes_late_ns;
    uint64_t bytes[2]; // read, and written
    uint64_t late;
};

static struct workload workload;
static bool is_paced;
static uint64_t longest[2]; // read, and write
static int fd;
static int drive;
static char *long_buffer;
static cpu_set_t cores;
static pthread_barrier_t barrier;
static uint64_t ready;
static uint64_t origin;

static void
transfer(const struct thread *own, enum action action, uint64_t offset,
         size_t length)
{
    const struct iovec data = {length > OWN_BUFFER ? long_buffer : own->buffer,
                               length};
    const off_t place = (off_t)offset;
    expect_whole(action == READ    ? pread(fd, data.iov_base, length, place)
                 : action == WRITE ? pwrite(fd, data.iov_base, length, place)
                                   : pwritev2(fd, &data, 1, place, RWF_DSYNC),
                 length, offset);
}

static void
flush(enum action action)
{
    if (action == FLUSH && vba_flush_drive && vba_flush_drive(fd))
        return;
    if ((action == SYNC ? fsync : fdatasync)(fd) != 0)
        err(1, "syncing");
}

static void
send_latency(enum vba_command command, uint64_t from, uint64_t to)
{
    control_sample(
        vba_sample(VBA_SAMPLE_COMMAND, command, (to - from) * PS_PER_NS));
}

// `arrival` is 0 if the replay is not paced.
static void
perform(struct thread *own, struct request request, uint64_t arrival)
{
    const uint64_t offset = (uint64_t)request.sector * SECTOR;
    const uint64_t length = (uint64_t)request.sectors * SECTOR;
    uint64_t start = now();
    const uint64_t from = arrival ?: start;
    if (request.after_flush || request.action >= FLUSH) {
        flush(request.after_flush ? FLUSH : request.action);
        start = now();
        send_latency(VBA_COMMAND_FLUSH, from, start);
    }
    if (request.action == TRIM) {
        if (!discard(drive, fd, offset, length))
            err(1, "trimming at offset %lu", offset);
        send_latency(VBA_COMMAND_TRIM, from, now());
    } else if (request.action < TRIM) {
        transfer(own, request.action, offset, length);
        const uint64_t end = now();
        const struct access access = {offset, request.action != READ};
        pace_record_unbounded(own->pace, access, arrival,
                              arrival ? start : from, end);
        own->bytes[access.write] += length;
        if (request.action == FUA_WRITE)
            send_latency(VBA_COMMAND_FUA_WRITE, from, end);
    }
}

// The longest read and write, at the end of the file, give the thread its
// queue and its buffer's translations. It also learns how long it takes to
// wake, so that it can be awake for each request.
static void
warm_up(struct thread *own)
{
    own->wakes_late_ns = 0;
    for (int round = 0; round < WARM_UP_ROUNDS; ++round) {
        for (enum action action = READ; action <= WRITE; ++action) {
            const size_t length = MIN(longest[action], OWN_BUFFER);
            const uint64_t last = workload.file_size - length;
            if (length)
                transfer(own, action, last - last % PATTERN_BLOCK, length);
        }
        const uint64_t due = now() + TRIAL_SLEEP_NS;
        sleep_until(due);
        own->wakes_late_ns = MAX(own->wakes_late_ns, now() - due);
    }
}

// A read in each extent that the trace uses makes the extent known.
static void
visit_extents(const struct thread *own, const char *path)
{
    FILE *offsets = fopen(path, "re");
    if (!offsets)
        err(1, "%s", path);
    const size_t block = setting_number("ssd.block_size");
    for (uint64_t offset; fread(&offset, sizeof offset, 1, offsets) == 1;)
        transfer(own, READ, offset, block);
    fclose(offsets);
}

static bool
is_stopped(const struct thread *own)
{
    return workload.background && own->pace->count && control_should_stop();
}

static void
replay(struct thread *own)
{
    struct request request;
    bool has_next = list_take(&request);
    if (__atomic_add_fetch(&ready, 1, __ATOMIC_RELAXED) == workload.jobs) {
        control_under_way();
        __atomic_store_n(&origin, now() + LEAD_NS, __ATOMIC_RELAXED);
    }
    while (!__atomic_load_n(&origin, __ATOMIC_RELAXED))
        sched_yield();
    pace_begin_at(own->pace, origin);
    wait_until(origin, LEAD_NS);
    while (has_next) {
        const uint64_t due = is_paced ? origin + request.due_ns : 0;
        while (workload.background && due > now() + 2UL * LOOK_NS) {
            if (control_should_stop())
                return;
            sleep_until(now() + LOOK_NS);
        }
        if (due)
            wait_until(due, 2 * own->wakes_late_ns);
        perform(own, request, due);
        has_next = !is_stopped(own) && list_take(&request);
        own->late += has_next && is_paced && origin + request.due_ns < now();
    }
}

// One thread takes a step while all the others wait.
static void
between_phases(const struct thread *own, void (*step)(void))
{
    pthread_barrier_wait(&barrier);
    if (own->pace->job == 0)
        step();
    pthread_barrier_wait(&barrier);
}

static void *
run_thread(void *argument)
{
    struct thread *own = argument;
    if (!pin_to_core(&cores, own->pace->job))
        err(1, "pinning a thread");
    pace_touch(own->pace);
    // Twice, as the timed CPU has to be warm too.
    warm_up(own);
    between_phases(own, timing_start);
    warm_up(own);
    between_phases(own, control_begin);
    replay(own);
    pace_end(own->pace);
    between_phases(own, control_end);
    return NULL;
}

static void
report(const struct thread *threads)
{
    struct thread all = {0};
    for (const struct thread *own = threads; own < threads + workload.jobs;
         ++own) {
        all.bytes[READ] += own->bytes[READ];
        all.bytes[WRITE] += own->bytes[WRITE];
        all.late += own->late;
    }
    paces_report(threads->pace);
    control_total(VBA_READ_COUNTER, all.bytes[READ]);
    control_total(VBA_WRITTEN_COUNTER, all.bytes[WRITE]);
    control_total(LATE_COUNTER, all.late);
}

// The environment has the rest of what replay.py tells it.
int
main(int argc, char **argv)
{
    if (argc != 3)
        errx(2, "usage: replayer FILE OFFSETS");
    if (!control_open())
        err(1, "opening the control port");
    workload = workload_defaults();
    workload.file_size = setting_number("workload.file_size");
    workload.jobs = setting_number("threads");
    workload.ios = setting_number("samples");
    workload.background = control_is_background();
    is_paced = setting_number("workload.paced");
    longest[READ] = setting_number("longest_read");
    longest[WRITE] = setting_number("longest_write");
    list_open(setting_number("requests"),
              workload.background ? setting_number("period_ns") : 0);
    fd = open_direct(argv[1], longest[WRITE]);
    drive = discard_open(fd);
    cores = cores_of_tenant();
    // By default, Linux may end a sleep 50 us late.
    prctl(PR_SET_TIMERSLACK, 1);

    const size_t most = MAX(PATTERN_BLOCK, MAX(longest[READ], longest[WRITE]));
    long_buffer = most > OWN_BUFFER ? allocate(most) : NULL;
    struct pace *paces = paces_create(&workload);
    struct thread *threads = allocate(workload.jobs * sizeof *threads);
    for (uint64_t i = 0; i < workload.jobs; ++i)
        threads[i] = (struct thread){
            .pace = &paces[i], .buffer = allocate(MIN(most, OWN_BUFFER))};
    visit_extents(threads, argv[2]);
    pthread_barrier_init(&barrier, NULL, workload.jobs);
    for (uint64_t i = 1; i < workload.jobs; ++i) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, run_thread, &threads[i]) != 0)
            errx(1, "cannot start thread %lu", i);
    }
    run_thread(threads);
    report(threads);
    return 0;
}
