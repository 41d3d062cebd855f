// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Tells the drive to deallocate the blocks under a range of a file, through
// the kernel's block layer. The file keeps the blocks, which then read as
// zeros, so later requests reach the drive as they would on a bare device.

// Returns the descriptor that discard() needs, for the drive of a file.
int discard_open(int fd);

// Returns false, with errno set, on failure.
bool discard(int drive, int fd, uint64_t offset, uint64_t length);
