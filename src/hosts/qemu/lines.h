// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <stdint.h>

// Sets how long a cache line takes from one core to another.
void lines_set_transfer(int64_t instructions);
