// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include "guest/runtime/job.h"

// Runs the job's program and relays its output. Returns its exit status as a
// shell would give it. No other process is left afterwards.
int program_run(const struct job *job);
