// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <stdint.h>
#include <time.h>

// What the timed guest programs share.

enum
{
    PS_PER_NS = 1000,
    NS_PER_S = 1000000000,
};

static inline uint64_t
now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * NS_PER_S + time.tv_nsec;
}

// Calls control_ready(), which moves to the timed CPU. It then measures the
// cost of reading the clock.
void timing_start(void);

// Sends what precedes the samples.
void timing_report(uint64_t elapsed_ns);
