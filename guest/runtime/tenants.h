// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include "guest/runtime/job.h"

// Runs all the tenants' programs at once, and relays their output. The first
// one to fail ends the others. Returns the argument of VBA_MARK_EXIT when no
// process is left. An exit status is as a shell would give it.
unsigned tenants_run(const struct job *job);
