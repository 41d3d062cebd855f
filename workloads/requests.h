// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include "workloads/pattern.h"

// One job's requests to the file, each of them timed.

struct requester
{
    const struct workload *workload;
    int fd;
    struct pattern pattern;
    struct slot *slots; // one per request in flight
};

// Filled, so that no page fault falls in the measurement.
void *allocate(size_t size);

struct requester requester_start(const struct workload *workload, int fd,
                                 uint64_t job);

// Reads from each of the file's extents, untimed.
void requests_prime(const struct requester *requester);

// Makes `count` requests. Unless they are NULL, `latencies` gets picoseconds,
// and `ends` the clock's nanoseconds.
void requests_run(struct requester *requester, uint64_t count,
                  uint64_t *latencies, uint64_t *ends);
