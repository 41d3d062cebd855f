// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <stdbool.h>
#include <sys/types.h>

// Finds and ends a tenant's processes, by the tag of guest/abi/tenant.h.

// Makes the calling process, and all that it starts later, the tenant's.
// Returns false, with errno set, on failure.
bool processes_join(unsigned tenant);

// Returns a descriptor that becomes readable when the process has exited.
int processes_watch(pid_t process);

// Kills the tenant's processes, and returns when they have exited.
void processes_end(unsigned tenant);

// Kills every process but init, and does not wait.
void processes_kill_all(void);

// Kills every process but init, and collects them all.
void processes_end_all(void);
