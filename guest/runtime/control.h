// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <stddef.h>

#include "guest/abi/control.h"

// The guest's end of the control port. A function that returns false has
// failed, and has set errno.

// Init links these paths to the port's registers and to the driver's counts.
#define CONTROL_PATH "/run/control"
#define USAGE_PATH "/run/usage"

// Sends a mark, or does nothing if the port is not open yet.
void control_mark(enum vba_mark mark, uint64_t argument);

// The next functions are for a tenant's program. They act for its own tenant.

bool control_open(void);
void control_send(enum vba_stream stream, const void *data, size_t length);
// Reports a counter. A result has its last reading less its first.
void control_count(const char *name, uint64_t value);
// These bracket the measured region, and report the guest's counters.
void control_begin(void);
void control_end(void);

// The rest are for init, which acts for every tenant.

bool control_open_port(void);
uint64_t control_next_job_word(void);
// Creates the tenant's file of counters. This comes before any call below.
bool control_add_tenant(unsigned tenant);
void control_send_for(unsigned tenant, enum vba_stream stream,
                      const void *data, size_t length);
void control_begin_for(unsigned tenant);
void control_end_for(unsigned tenant);
// Reports the driver's counts once more, after the drive is unmounted.
void control_unmounted(unsigned tenant);
