// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include "workloads/pace.h"
#include "workloads/support.h"

// One job's requests, each of them timed. The load generator is linked with
// one of requests.c, queued.c and applications/operations.c.

struct requester;

// Called once for each file in each process. Returns the file's descriptor, if
// it has one.
int requests_open(const struct workload *workload, const char *path);

struct requester *requester_start(const struct workload *workload, int fd,
                                  uint64_t job);

// Makes the requests of one phase, as workloads/pace.h shows.
void requests_run(struct requester *requester, struct pace *pace);
