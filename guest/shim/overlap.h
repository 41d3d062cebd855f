// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include "guest/shim/attempt.h"
#include "guest/shim/lanes.h"

// An asynchronous request on a queue: one command, of whole blocks within the
// file. Any other request, and any that fails, is made in the ordinary way.

// Starts the request or goes on with it. The descriptor is in use. Returns
// PENDING, SERVED, or INVALID if the ordinary way must serve it.
struct attempt overlap_advance(struct lane *lane,
                               struct descriptor *descriptor,
                               struct request *request);

// Waits for the command, if one is out, and forgets it.
void overlap_abandon(struct lane *lane);
