// SPDX-License-Identifier: BSD-3-Clause
// workload.rate: when the requests of an open loop arrive, on every host.
#pragma once

#include "guest/abi/pattern.h"

// Times are nanoseconds from the start of a phase.
struct arrivals
{
    double gap;
    double time;
    double end;
    uint64_t left; // 0 if the phase has no set number of requests
    uint64_t state;
    bool poisson;
};

// A job has one of these for all its phases.
static inline struct arrivals
arrivals_of(const struct workload *workload, uint64_t job)
{
    struct arrivals arrivals;
    memset(&arrivals, 0, sizeof arrivals);
    arrivals.gap = workload->rate ? 1e9 / (double)workload->rate : 0;
    arrivals.state = random_state(pattern_seed(workload, job) | 1ULL << 63);
    arrivals.poisson = workload->poisson;
    return arrivals;
}

// Begins a phase of `count` requests, or with 0 an endless one. At fixed gaps
// a tenant's jobs take turns, at a phase that the seed chooses.
static inline void
arrivals_begin(struct arrivals *arrivals, const struct workload *workload,
               uint64_t job, uint64_t count)
{
    uint64_t state = workload->seed;
    const double turn =
        ((double)job + random_share(&state)) / (double)workload->jobs;
    arrivals->time = arrivals->poisson ? 0 : -turn * arrivals->gap;
    arrivals->end = (double)count * arrivals->gap;
    arrivals->left = count;
}

// A Poisson process that has n arrivals in a span has them at n uniform
// points. Drawing those, in order, offers exactly the rate, and all jobs end
// together.
static inline double
arrivals_next(struct arrivals *arrivals)
{
    if (!arrivals->poisson)
        return arrivals->time += arrivals->gap;
    const double draw = log(random_share(&arrivals->state));
    if (arrivals->left == 0)
        return arrivals->time -= draw * arrivals->gap;
    return arrivals->time -= (arrivals->end - arrivals->time) *
                             expm1(draw / (double)(int64_t)arrivals->left--);
}
