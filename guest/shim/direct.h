// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include "guest/shim/ring.h"
#include "guest/shim/transfer.h"

// Turns transfers into the commands of a queue. A ring that a reset has
// deleted is closed, so that the next request opens another.

enum outcome direct_read(const struct transfer *transfer);

// Reads any block that it covers only in part. The caller keeps other writes
// away from those. Past `file_size`, blocks are known to be zero.
enum outcome direct_write(const struct transfer *transfer, uint64_t file_size);

enum outcome direct_flush(const struct transfer *transfer);
