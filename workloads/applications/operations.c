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
requests_run(struct requester *requester, struct pace *pace)
{
    while (pace_next(pace)) {
        const uint64_t arrival = pace_await(pace);
        const uint64_t start = now();
        application_operate((struct client *)requester);
        pace_record(pace, (struct access){0}, arrival, start, now());
    }
}
