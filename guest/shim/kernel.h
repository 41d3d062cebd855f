// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <stdbool.h>
#include <sys/syscall.h>
#include <unistd.h>

// The C library's own wrappers lead back to the shim (hooks.c), so the shim
// reaches the kernel through syscall().

// A system call as the program made it.
struct call
{
    long number;
    long arguments[6];
    bool cancellable; // it is a cancellation point of POSIX threads
};

long kernel_call(const struct call *call);
