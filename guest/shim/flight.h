// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include "guest/shim/transfer.h"

// Turns a transfer into a channel's commands: one per extent, and as many at
// once as there are tags for. Permission misses are handled on the way.

// How far a transfer has come. It starts as zeros.
struct flight
{
    uint64_t channel; // its serial number
    uint64_t tags;    // the first of each command that is out
    size_t length;
    size_t issued;
};

// Starts the transfer or goes on with it. Unless it `waits`, the outcome may
// be UNDER_WAY. After any other, the flight has no command out.
enum outcome flight_advance(struct flight *flight,
                            const struct transfer *transfer, bool write,
                            bool waits);
// Whether flight_advance() would find nothing to do.
bool flight_is_waiting(const struct flight *flight, struct channel *channel);
// Waits for the commands that are out, and forgets the transfer.
void flight_abandon(struct flight *flight, struct channel *channel, int fd);

enum outcome flight_flush(struct channel *channel, int fd);
