// SPDX-License-Identifier: GPL-2.0-only

// Linked into fio, with some of its calls wrapped. fio's report says only for
// how many whole milliseconds each job ran, and not when. With the variable
// VBASIM_FIO_TIMER set, this marks the region from the first request to the
// last, and sends a struct turn for each job. It ends the jobs with stats=0
// when the others have ended, and in the background it ends them all when the
// other tenants have.
//
// The variable holds the number of cores that the job file names. The file has
// ${VBASIM_CORE_0} and so on for them.

#include <sys/mman.h>

#include "fio.h"

#include "err.h"
#include "guest/runtime/control.h"
#include "workloads/cores.h"
#include "workloads/discard.h"
#include "workloads/fio/reader.h"
#include "workloads/timing.h"

enum
{
    LOOK_MICROSECONDS = 10,
    // A job that is busy with something else is not waited for any longer.
    PATIENCE_NS = 100000000,
};

struct turn
{
    uint64_t first_ns; // 0 if the job made no request
    uint64_t last_ns;
};

// Jobs may be processes.
static struct
{
    pthread_mutex_t lock;
    pid_t main;
    bool is_ready;
    bool in_region;
    unsigned begun;
    unsigned ended;
    unsigned awaited; // the jobs that have stats, and have not ended
    bool has_stats[REAL_MAX_JOBS];
    bool is_set_up[REAL_MAX_JOBS];
    struct turn turns[REAL_MAX_JOBS];
} * shared;

static cpu_set_t cores;
static unsigned named_cores;
static bool is_background;
static int drive;
static __thread struct turn *own;

// NOLINTBEGIN(bugprone-reserved-identifier): the linker names these.
struct io_u *__real_get_io_u(struct thread_data *td);
void __real_reset_all_stats(struct thread_data *td);
void __real_fio_unpin_memory(struct thread_data *td);
void __real_fio_time_init(void);
int __real_do_io_u_trim(const struct thread_data *td, struct io_u *io_u);
// NOLINTEND(bugprone-reserved-identifier)

static void
name_cores(void)
{
    for (unsigned i = 0; i < named_cores; ++i) {
        char name[32];
        char number[16];
        snprintf(name, sizeof name, "VBASIM_CORE_%u", i);
        snprintf(number, sizeof number, "%d", core_at(&cores, i));
        setenv(name, number, 1);
    }
}

__attribute__((constructor)) static void
start(void)
{
    const char *setting = getenv("VBASIM_FIO_TIMER");
    if (!setting)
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
    named_cores = strtoul(setting, NULL, 10);
    name_cores();
    drive = discard_open(open(".", O_RDONLY | O_CLOEXEC));
    // A job's exec_prerun may be fio again.
    unsetenv("VBASIM_FIO_TIMER");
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

// Linux might leave two jobs on one core for longer than they run.
static void
pin(struct thread_data *td)
{
    unsigned index = named_cores;
    for (unsigned i = 0; i + 1 < td->thread_number; ++i)
        index += !fio_option_is_set(&tnumber_to_td(i)->o, cpumask);
    if (CPU_COUNT(&cores) > 1 && !fio_option_is_set(&td->o, cpumask))
        pin_to_core(&cores, index);
}

// fio starts jobs together, and their set-up must not part them again.
static void
await_others(void)
{
    const uint64_t until = now() + PATIENCE_NS;
    for (unsigned i = 0; i < thread_number; ++i) {
        while (tnumber_to_td(i)->runstate > TD_CREATED &&
               tnumber_to_td(i)->runstate < TD_EXITED &&
               !__atomic_load_n(&shared->is_set_up[i], __ATOMIC_RELAXED) &&
               now() < until)
            usleep(LOOK_MICROSECONDS);
    }
}

static __attribute__((cold, noinline)) void
begin_turn(struct thread_data *td, struct io_u *io_u)
{
    own = &shared->turns[td->thread_number - 1];
    pin(td);
    pthread_mutex_lock(&shared->lock);
    if (!shared->is_ready)
        control_ready();
    shared->is_ready = true;
    pthread_mutex_unlock(&shared->lock);
    set_up(io_u);
    shared->is_set_up[td->thread_number - 1] = true;
    await_others();

    pthread_mutex_lock(&shared->lock);
    if (!shared->in_region)
        control_begin();
    shared->in_region = true;
    if (++shared->begun == thread_number)
        control_under_way();
    pthread_mutex_unlock(&shared->lock);
    // The job's runtime and its rate count from here.
    fio_gettime(&io_u->start_time, NULL);
    td->epoch = td->start = io_u->start_time;
    own->first_ns = now();
    fio_gettime(&io_u->start_time, NULL);
}

// NOLINTBEGIN(bugprone-reserved-identifier)

// fio has read the job file by now. Each job must be in its report by itself.
void
__wrap_fio_time_init(void)
{
    reader_finish();
    for (unsigned i = 0; shared && i < thread_number; ++i) {
        struct thread_options *options = &tnumber_to_td(i)->o;
        shared->awaited += shared->has_stats[i] = options->stats;
        options->stats = 1;
        options->group_reporting = 0;
    }
    __real_fio_time_init();
}

struct io_u *
__wrap_get_io_u(struct thread_data *td)
{
    if (shared &&
        (is_background ? own && control_should_stop() : !shared->awaited)) {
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

// fio trims only devices, and here a file stands for each.
int
__wrap_do_io_u_trim(const struct thread_data *td, struct io_u *io_u)
{
    if (!shared)
        return __real_do_io_u_trim(td, io_u);
    if (discard(drive, io_u->file->fd, io_u->offset, io_u->xfer_buflen))
        return (int)io_u->xfer_buflen;
    io_u->error = errno;
    return 0;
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
        shared->is_set_up[td->thread_number - 1] = true;
        shared->awaited -= shared->has_stats[td->thread_number - 1];
        if (++shared->ended == thread_number)
            end_region();
        pthread_mutex_unlock(&shared->lock);
    }
    __real_fio_unpin_memory(td);
}
// NOLINTEND(bugprone-reserved-identifier)
