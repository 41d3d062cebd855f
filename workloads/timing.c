// SPDX-License-Identifier: BSD-3-Clause

#include "workloads/timing.h"

#include "guest/runtime/control.h"

enum
{
    TIMER_TRIALS = 256,
};

static struct vba_samples header;

void
timing_start(void)
{
    control_ready();
    uint64_t total = 0;
    for (int i = -TIMER_TRIALS; i < TIMER_TRIALS; ++i) {
        const uint64_t start = now();
        const uint64_t elapsed = now() - start;
        total += i < 0 ? 0 : elapsed;
    }
    header.timer_overhead_ps = total * PS_PER_NS / TIMER_TRIALS;
}

void
timing_report(uint64_t elapsed_ns)
{
    header.elapsed_ps = elapsed_ns * PS_PER_NS;
    control_send(VBA_STREAM_SAMPLES, &header, sizeof header);
}
