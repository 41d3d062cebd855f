// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include "workloads/program/calls.h"

// A program's measured region. Any of runtimer's threads may make these calls.

// Has every program that starts from now on time its calls.
struct calls *region_prepare(void);

// Each returns false, and does nothing, unless it is the region's next step.
bool region_begin(void);
bool region_end(void);
