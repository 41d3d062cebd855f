// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

// A request must look like one system call: no handler runs in the middle of
// it.

struct signal_state
{
    volatile sig_atomic_t inside;
    volatile uint64_t deferred;
};

extern __thread struct signal_state signal_state;

bool signals_start(void);
void signals_deliver_deferred(void);

// Holds back the thread's handlers until signals_release(). Returns false if
// the thread is in the shim already, under a handler that was installed
// without the C library.
static inline bool
signals_hold(void)
{
    if (signal_state.inside)
        return false;
    signal_state.inside = true;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return true;
}

static inline void
signals_release(void)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    signal_state.inside = false;
    if (signal_state.deferred)
        signals_deliver_deferred();
}
