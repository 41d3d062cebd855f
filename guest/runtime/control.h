// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <stddef.h>

#include "guest/abi/control.h"

// The guest's end of the control port.

// Where init links the port's registers, and the driver's counts.
#define CONTROL_PATH "/run/control"
#define USAGE_PATH "/run/usage"

// Returns false, with errno set, on failure.
bool control_open(void);

uint64_t control_next_job_word(void);
void control_send(enum vba_stream stream, const void *data, size_t length);
void control_mark(enum vba_mark mark, uint64_t argument);

// Reports a counter. A result has its last reading less its first.
void control_count(const char *name, uint64_t value);

// These bracket the measured region, and report the guest's counters.
void control_begin(void);
void control_end(void);
// Reports what the unmount has added to the counts.
void control_unmounted(void);
