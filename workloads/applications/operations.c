// SPDX-License-Identifier: BSD-3-Clause

// An application's operations as the load generator's requests.

#include "workloads/applications/application.h"
#include "workloads/requests.h"

int
requests_open(const struct workload *workload, const char *path)
{
    (void)path;
    application_open(workload);
    return -1;
}

struct requester *
requester_start(const struct workload *workload, int fd, uint64_t job)
{
    (void)fd;
    return (struct requester *)application_connect(workload, job);
}

void
requests_run(struct requester *requester, uint64_t count, uint64_t *latencies,
             uint64_t *ends)
{
    for (uint64_t i = 0; i < count; ++i) {
        const uint64_t start = now();
        application_operate((struct client *)requester);
        requests_record(i, start, now(), latencies, ends);
    }
}
