// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include "guest/abi/arrivals.h"
#include "guest/abi/samples.h"
#include "guest/runtime/control.h"
#include "workloads/timing.h"

// Says how many requests a job makes and when, and keeps their samples. A job
// that waits for each request does this:
//
//     while (pace_next(pace)) {
//         const struct access access = pattern_next(&pattern);
//         const uint64_t arrival = pace_await(pace);
//         const uint64_t start = now();
//         ...
//         pace_record(pace, access, arrival, start, now());
//     }

struct detail
{
    uint64_t end;
    uint64_t wait;
    uint64_t offset;
};

// Its fields are private. Jobs that are processes share it with their parent.
struct pace
{
    const struct workload *workload;
    uint64_t job;

    uint64_t left; // requests that the phase has yet to start
    bool is_endless;
    struct arrivals arrivals;
    uint64_t arrival; // of the next request; 0 in a closed loop

    uint64_t started;
    uint64_t finished;
    uint64_t count;
    uint64_t room; // 0 until the measurement
    uint64_t *samples;
    uint64_t sent; // further samples, for which there was no room
    uint64_t sent_ps;
    uint64_t detail_room;
    struct detail *details;
    uint64_t waited;
    uint64_t last_wait;
};

// For whoever makes the requests.

// Claims up to `most` requests of a closed loop, and returns how many.
static inline uint64_t
pace_take(struct pace *pace, uint64_t most)
{
    if (pace->left == 0)
        return pace->is_endless && !control_should_stop() ? most : 0;
    const uint64_t taken = most < pace->left ? most : pace->left;
    pace->left -= taken;
    return taken;
}

static inline bool
pace_is_open(const struct pace *pace)
{
    return pace->workload->rate != 0;
}

void pace_draw_arrival(struct pace *pace);
void pace_wait_until(uint64_t time);

// Claims the next request, if there is one.
static inline bool
pace_next(struct pace *pace)
{
    if (!pace_take(pace, 1))
        return false;
    if (pace_is_open(pace))
        pace_draw_arrival(pace);
    return true;
}

// Says whether the request last claimed has arrived.
static inline bool
pace_is_due(const struct pace *pace)
{
    return !pace->arrival || now() >= pace->arrival;
}

// Waits until it has. Returns its arrival, for pace_record().
static inline uint64_t
pace_await(const struct pace *pace)
{
    if (pace->arrival)
        pace_wait_until(pace->arrival);
    return pace->arrival;
}

// `start` is when the request was issued. Its latency counts from its arrival.
static inline void
pace_record(struct pace *pace, struct access access, uint64_t arrival,
            uint64_t start, uint64_t end)
{
    const uint64_t index = pace->count++;
    if (arrival) {
        pace->waited += pace->last_wait = start - arrival;
        start = arrival;
    }
    if (index < pace->room)
        pace->samples[index] =
            vba_sample(access.write ? VBA_SAMPLE_WRITE : VBA_SAMPLE_READ, 0,
                       (end - start) * PS_PER_NS);
    if (index < pace->detail_room)
        pace->details[index] =
            (struct detail){end, pace->last_wait, access.offset};
}

// The same, for a job that may make more than workload->ios requests.
void pace_record_unbounded(struct pace *pace, struct access access,
                           uint64_t arrival, uint64_t start, uint64_t end);

// For the program that runs the jobs. In the background, workload->ios is the
// most requests of a job that there is room for.

// Returns one for each job.
struct pace *paces_create(const struct workload *workload);
// Returns one, already touched, for a program with one job and a closed loop.
struct pace *pace_of_only_job(uint64_t ios);
// The job calls this itself, so that no page fault falls in the measurement.
void pace_touch(const struct pace *pace);
void pace_warm_up(struct pace *pace, uint64_t count);
void pace_begin(struct pace *pace);
// The same, for jobs that all count from one time.
void pace_begin_at(struct pace *pace, uint64_t time);
void pace_end(struct pace *pace);
// Sends every job's samples, after control_end().
void paces_report(const struct pace *paces);
