// SPDX-License-Identifier: GPL-2.0-only
// The clocks of the guest's cores. Times are counts of instructions.
#pragma once

#include <stdint.h>

// Sets how far one core may run ahead of another.
void cores_set_quantum(int64_t instructions);

// Holds up the core that is making a device access, and no other.
void cores_stall(int64_t instructions);
