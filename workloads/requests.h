// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include "workloads/support.h"
#include "workloads/timing.h"

// One job's requests, each of them timed. The load generator is linked with
// one of requests.c, queued.c and applications/operations.c.

struct requester;

// Called once in each process. Returns the file's descriptor, if it has one.
int requests_open(const struct workload *workload, const char *path);

struct requester *requester_start(const struct workload *workload, int fd,
                                  uint64_t job);

// Makes `count` requests. Unless they are NULL, `latencies` gets picoseconds,
// and `ends` the clock's nanoseconds.
void requests_run(struct requester *requester, uint64_t count,
                  uint64_t *latencies, uint64_t *ends);

static inline void
requests_record(uint64_t index, uint64_t start, uint64_t end,
                uint64_t *latencies, uint64_t *ends)
{
    if (latencies)
        latencies[index] = (end - start) * PS_PER_NS;
    if (ends)
        ends[index] = end;
}
