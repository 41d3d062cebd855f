// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include "workloads/support.h"

// An application with a database in the working directory, as the app.* keys
// describe it. create.c makes that on the host; operations.c times its use.
// Every value that is read is checked, and a failure ends the program.

struct client;

void application_create(void);

void application_open(const struct workload *workload);
// Called in each job's thread.
struct client *application_connect(const struct workload *workload,
                                   uint64_t job);
void application_operate(struct client *client);
