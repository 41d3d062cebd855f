// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <pthread.h>
#include <stdbool.h>

// A lock for readers and writers, which starts as zeros. The C library's own
// lets readers pass a waiting writer for ever. So a writer holds a gate, and
// new readers wait at that. A thread must not take the lock twice.
struct fair_lock
{
    pthread_rwlock_t inner;
    pthread_mutex_t gate;
    bool has_writer;
};

static inline void
fair_lock_to_read(struct fair_lock *lock)
{
    if (__atomic_load_n(&lock->has_writer, __ATOMIC_RELAXED)) {
        pthread_mutex_lock(&lock->gate);
        pthread_mutex_unlock(&lock->gate);
    }
    pthread_rwlock_rdlock(&lock->inner);
}

static inline void
fair_unlock_reader(struct fair_lock *lock)
{
    pthread_rwlock_unlock(&lock->inner);
}

static inline void
fair_lock_to_write(struct fair_lock *lock)
{
    pthread_mutex_lock(&lock->gate);
    __atomic_store_n(&lock->has_writer, true, __ATOMIC_RELAXED);
    pthread_rwlock_wrlock(&lock->inner);
}

static inline void
fair_unlock_writer(struct fair_lock *lock)
{
    __atomic_store_n(&lock->has_writer, false, __ATOMIC_RELAXED);
    pthread_rwlock_unlock(&lock->inner);
    pthread_mutex_unlock(&lock->gate);
}
