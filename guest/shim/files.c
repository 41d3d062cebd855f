// SPDX-License-Identifier: BSD-3-Clause

#include "guest/shim/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "guest/shim/counters.h"
#include "guest/shim/direct.h"
#include "guest/shim/real.h"

enum
{
    MOST_DESCRIPTORS = 1 << 20, // Linux's own limit
    // Each fmap() takes time in proportion to the file's size, so a file
    // that keeps losing its mapping is better left to the kernel.
    MOST_REMAPS = 64,
};

// Entries are never freed, so a request may race with close().
static struct file *table[MOST_DESCRIPTORS];
static unsigned table_end;

struct file *
file_find(int fd)
{
    if ((unsigned)fd >= MOST_DESCRIPTORS)
        return NULL;
    struct file *file = __atomic_load_n(&table[fd], __ATOMIC_ACQUIRE);
    return file && __atomic_load_n(&file->tracked, __ATOMIC_ACQUIRE) ? file
                                                                     : NULL;
}

static void
init_locks(struct file *file)
{
    file->lock = (pthread_rwlock_t)PTHREAD_RWLOCK_INITIALIZER;
    file->position_lock =
        (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
}

static struct file *
entry_for(int fd)
{
    if (!table[fd]) {
        struct file *file = calloc(1, sizeof *file);
        if (!file)
            return NULL;
        file->fd = fd;
        init_locks(file);
        __atomic_store_n(&table[fd], file, __ATOMIC_RELEASE);
    }
    unsigned end = __atomic_load_n(&table_end, __ATOMIC_RELAXED);
    while (end <= (unsigned)fd &&
           !__atomic_compare_exchange_n(&table_end, &end, fd + 1, true,
                                        __ATOMIC_RELEASE, __ATOMIC_RELAXED)) {
    }
    return table[fd];
}

// Returns errno, for unlock() to restore.
static int
lock(struct file *file)
{
    pthread_mutex_lock(&file->position_lock);
    pthread_rwlock_wrlock(&file->lock);
    return errno;
}

static void
unlock(struct file *file, int saved_errno)
{
    pthread_rwlock_unlock(&file->lock);
    pthread_mutex_unlock(&file->position_lock);
    errno = saved_errno;
}

static void
unmap(struct file *file)
{
    if (file->map.vba)
        munmap((void *)file->map.vba, file->map.length);
    file->map.vba = 0;
}

// Returns false if the file is not on a simulated drive.
static bool
map(struct file *file)
{
    unmap(file);
    file->reason = VBA_FALLBACK_REFUSED;
    if (ioctl(file->fd, VBA_IOC_FMAP, &file->map) == 0) {
        count(VBA_FMAPS, 1);
        return true;
    }
    file->map.vba = 0;
    return errno != ENOTTY;
}

static void
return_to_kernel(struct file *file, enum vba_counter reason)
{
    REAL(lseek)(file->fd, file->position, SEEK_SET);
    file_update_time(file);
    unmap(file);
    file->reason = reason;
}

void
file_opened(int fd, int flags)
{
    if ((unsigned)fd >= MOST_DESCRIPTORS)
        return;
    const int saved_errno = errno;
    struct stat status;
    const bool regular = !(flags & O_PATH) && fstat(fd, &status) == 0 &&
                         S_ISREG(status.st_mode);
    // There may be an entry from a file that was closed behind the shim's
    // back.
    struct file *file = regular ? entry_for(fd) : table[fd];
    errno = saved_errno;
    if (!file)
        return;
    lock(file);
    unmap(file);
    file->flags = flags;
    file->position = 0;
    file->remaps = 0;
    file->modified = false;
    __atomic_store_n(&file->tracked, regular && map(file), __ATOMIC_RELEASE);
    unlock(file, saved_errno);
}

void
file_remap(struct file *file, unsigned remaps)
{
    const int saved_errno = lock(file);
    if (file->map.vba && file->remaps == remaps) {
        if (++file->remaps <= MOST_REMAPS)
            map(file);
        if (file->remaps > MOST_REMAPS || !file->map.vba)
            return_to_kernel(file, VBA_FALLBACK_REFUSED);
    }
    unlock(file, saved_errno);
}

void
file_hand_over(int fd)
{
    struct file *file = file_find(fd);
    if (!file)
        return;
    const int saved_errno = lock(file);
    if (file->map.vba)
        return_to_kernel(file, VBA_FALLBACK_UNSUPPORTED);
    unlock(file, saved_errno);
}

void
file_hand_over_all(void)
{
    for (unsigned fd = 0; fd < __atomic_load_n(&table_end, __ATOMIC_ACQUIRE);
         ++fd)
        file_hand_over((int)fd);
}

// Handing over first keeps the parent right when a child of vfork(), which
// shares this table, closes its own copy of a descriptor.
void
file_forget(unsigned first, unsigned last)
{
    for (unsigned fd = first;
         fd <= last && fd < __atomic_load_n(&table_end, __ATOMIC_ACQUIRE);
         ++fd) {
        struct file *file = file_find((int)fd);
        if (file) {
            file_hand_over((int)fd);
            __atomic_store_n(&file->tracked, false, __ATOMIC_RELEASE);
        }
    }
}

void
file_update_time(struct file *file)
{
    if (!__atomic_exchange_n(&file->modified, false, __ATOMIC_RELAXED))
        return;
    // Only the owner may set one time without the other.
    const int saved_errno = errno;
    const struct timespec times[2] = {{.tv_nsec = UTIME_OMIT},
                                      {.tv_nsec = UTIME_NOW}};
    if (futimens(file->fd, times) != 0)
        futimens(file->fd, NULL);
    errno = saved_errno;
}

static void
after_fork_in_child(void)
{
    direct_after_fork();
    for (unsigned fd = 0; fd < table_end; ++fd) {
        if (table[fd]) {
            init_locks(table[fd]);
            table[fd]->map.vba = 0;
        }
    }
}

__attribute__((constructor)) static void
watch_forks(void)
{
    pthread_atfork(file_hand_over_all, NULL, after_fork_in_child);
}

__attribute__((destructor)) static void
update_times_at_exit(void)
{
    for (unsigned fd = 0; fd < table_end; ++fd) {
        struct file *file = file_find((int)fd);
        if (file)
            file_update_time(file);
    }
}
