// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <pthread.h>
#include <sys/types.h>

#include "guest/abi/counters.h"
#include "guest/abi/driver.h"

// What the shim knows of each descriptor that names a file on the drive.

struct file
{
    int fd;
    int flags;
    bool tracked;
    // Read-locked by requests, and write-locked to change the map.
    pthread_rwlock_t lock;
    // No VBA means that the kernel serves the file, for this reason.
    struct vba_fmap map;
    enum vba_counter reason;
    unsigned remaps;
    bool modified;
    // Taken before `lock`. While there is a VBA, the kernel's position is
    // stale.
    pthread_mutex_t position_lock;
    off_t position;
};

// NULL if the shim has nothing to do with the descriptor.
struct file *file_find(int fd);

// All of these leave errno as it was, and take the file's locks themselves.

void file_opened(int fd, int flags);

// Calls fmap() again, unless another thread did after `remaps` was read.
void file_remap(struct file *file, unsigned remaps);

// Leaves a descriptor to the kernel for good, with its position.
void file_hand_over(int fd);
void file_hand_over_all(void);

// The descriptors from `first` to `last` are about to be closed.
void file_forget(unsigned first, unsigned last);

// Tells the kernel of direct writes, so that it sets the modification time.
void file_update_time(struct file *file);
