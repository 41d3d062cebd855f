// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include "guest/runtime/job.h"

// Runs all the tenants' programs at once, and relays their output. Returns
// when all have ended and no process is left. The result is the exit status,
// as a shell would give it, of the first tenant in the job that failed, or 0.
int tenants_run(const struct job *job);
