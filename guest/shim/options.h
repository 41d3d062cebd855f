// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <stdbool.h>
#include <stdint.h>

// The keys shim.*, which arrive in the environment.

// Bytes to reserve at a time for optimised appends; 0 if they are off.
extern uint64_t append_reserve;

void options_read(char **environment);

// Whether shim.files lets a descriptor's file take the direct path.
bool options_select(int fd);
