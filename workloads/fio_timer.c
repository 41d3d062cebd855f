// SPDX-License-Identifier: GPL-2.0-only

// Linked into fio, with three of its calls wrapped. fio's report says only for
// how many whole milliseconds each job ran, and not when. With the variable
// VBASIM_FIO_TIMER set, this marks the region from the first request to the
// last, and sends a struct turn for each job. In the background, it ends the
// jobs when the other tenants have ended.

#include <sys/mman.h>

#include "fio.h"

#include "err.h"
#include "guest/runtime/control.h"
#include "workloads/cores.h"
#include "workloads/timing.h"

struct turn
{
    uint64_t first_ns;
    uint64_t last_ns;
    uint64_t depth;
};

// Jobs may be processes.
static struct
{
    pthread_mutex_t lock;
    pid_t main;
    bool in_region;
    unsigned begun;
    unsigned ended;
    struct turn turns[REAL_MAX_JOBS];
} * shared;

static cpu_set_t cores;
static bool is_background;
static __thread struct turn *own;

// NOLINTBEGIN(bugprone-reserved-identifier): the linker names these.
struct io_u *__real_get_io_u(struct thread_data *td);
void __real_reset_all_stats(struct thread_data *td);
void __real_fio_unpin_memory(struct thread_data *td);
// NOLINTEND(bugprone-reserved-identifier)

__attribute__((constructor)) static void
start(void)
{
    if (!getenv("VBASIM_FIO_TIMER"))
        return;
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE,
                  MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED || !control_open()) {
        perror("opening the control port");
        _exit(1);
    }
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutex_init(&shared->lock, &attributes);
    shared->main = getpid();
    cores = cores_of_tenant();
    is_background = control_is_background();
}

static void
end_region(void)
{
    if (shared->in_region)
        control_end();
    shared->in_region = false;
}

// The region is still open if a job has never started, as with `exitall`.
__attribute__((destructor)) static void
finish(void)
{
    if (!shared || shared->main != getpid())
        return;
    end_region();
    control_send(VBA_STREAM_SAMPLES, shared->turns,
                 thread_number * sizeof *shared->turns);
}

// One untimed read gives the job its queue, and the kernel the file's extents.
// A failure is left for the job's own request to find.
static void
set_up(const struct io_u *io_u)
{
    static __thread _Alignas(4096) char block[4096];
    if (io_u->ddir == DDIR_READ)
        memset(io_u->buf, 0, io_u->buflen);
    if (io_u->file && io_u->file->fd >= 0)
        (void)!pread(io_u->file->fd, block, sizeof block,
                     (off_t)(io_u->offset / sizeof block * sizeof block));
}

static __attribute__((cold, noinline)) void
begin_turn(struct thread_data *td, struct io_u *io_u)
{
    own = &shared->turns[td->thread_number - 1];
    // Linux might leave two jobs on one core for longer than they run.
    if (CPU_COUNT(&cores) > 1 && !fio_option_is_set(&td->o, cpumask))
        pin_to_core(&cores, td->thread_number - 1);
    pthread_mutex_lock(&shared->lock);
    if (!shared->in_region)
        control_ready();
    set_up(io_u);
    if (!shared->in_region)
        control_begin();
    shared->in_region = true;
    if (++shared->begun == thread_number)
        control_under_way();
    pthread_mutex_unlock(&shared->lock);
    // A job that is not in the report is not in its rate either.
    if (td->o.stats)
        own->depth = td_ioengine_flagged(td, FIO_SYNCIO) ? 1 : td->o.iodepth;
    own->first_ns = now();
    fio_gettime(&io_u->start_time, NULL);
}

// NOLINTBEGIN(bugprone-reserved-identifier)
struct io_u *
__wrap_get_io_u(struct thread_data *td)
{
    if (is_background && own && control_should_stop()) {
        td->done = 1;
        return NULL;
    }
    if (own || !shared)
        return __real_get_io_u(td);
    struct io_u *io_u = __real_get_io_u(td);
    if (!IS_ERR_OR_NULL(io_u))
        begin_turn(td, io_u);
    return io_u;
}

// fio forgets what came before the end of `ramp_time`.
void
__wrap_reset_all_stats(struct thread_data *td)
{
    __real_reset_all_stats(td);
    if (own)
        own->first_ns = now();
}

// Each job calls this once, when its last request has ended.
void
__wrap_fio_unpin_memory(struct thread_data *td)
{
    if (own)
        own->last_ns = now();
    if (shared) {
        pthread_mutex_lock(&shared->lock);
        if (++shared->ended == thread_number)
            end_region();
        pthread_mutex_unlock(&shared->lock);
    }
    __real_fio_unpin_memory(td);
}
// NOLINTEND(bugprone-reserved-identifier)
