// SPDX-License-Identifier: BSD-3-Clause
// VBA_STREAM_SAMPLES: a struct vba_samples, and then 64-bit words. Each word
// has its kind in the top 3 bits, its job in the next 8, and then a value.
#pragma once

#include <stdint.h>

struct vba_samples
{
    uint64_t elapsed_ps;        // of the measured region
    uint64_t timer_overhead_ps; // from one clock reading to the next
};

enum vba_sample_kind
{
    // A request's latency in picoseconds. An operation that is neither a read
    // nor a write counts as a read. A job's are in the order of their ends.
    VBA_SAMPLE_READ,
    VBA_SAMPLE_WRITE,
    // The next three are of the request before them, if they are known.
    VBA_SAMPLE_END,    // nanoseconds from the start of the region
    VBA_SAMPLE_WAIT,   // nanoseconds from its arrival until it was issued
    VBA_SAMPLE_OFFSET, // in its file
                       // The simulator's nanoseconds at each end of the
                       // region.
    VBA_SAMPLE_OPENED,
    VBA_SAMPLE_CLOSED,
    // A latency in picoseconds, with an enum vba_command in place of the job.
    VBA_SAMPLE_COMMAND,
};

enum vba_command
{
    VBA_COMMAND_FLUSH,
    VBA_COMMAND_TRIM,
    VBA_COMMAND_FUA_WRITE, // it has a sample as a write, too
};

#define VBA_SAMPLE_VALUE_BITS 53
// Without a timeline, no more of a tenant's requests have their details.
#define VBA_MOST_TRACED 100000

// An open loop reports these two counters. They add up the waits of all its
// requests, and of each job's last one.
#define VBA_QUEUE_COUNTER "workload.queue_ns"
#define VBA_BACKLOG_COUNTER "workload.backlog_ns"
// Where requests differ in length, these add up their bytes.
#define VBA_READ_COUNTER "workload.bytes_read"
#define VBA_WRITTEN_COUNTER "workload.bytes_written"

static inline uint64_t
vba_sample(enum vba_sample_kind kind, uint64_t job, uint64_t value)
{
    return ((uint64_t)kind << 8 | job) << VBA_SAMPLE_VALUE_BITS | value;
}
