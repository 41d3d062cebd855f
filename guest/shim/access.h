// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include "guest/shim/transfer.h"

// The way to the drive: the thread's queue for BypassD, or the process's
// channel for Moneta-D. Each is made at its first use.

bool access_start(void);

// Gives the transfer, which has its descriptor, a ring or a channel. Returns
// false if the drive has none to give.
bool access_open(struct transfer *transfer);
enum outcome access_flush(const struct transfer *transfer);

// Returns NULL if this process has none yet.
struct channel *access_channel(void);
