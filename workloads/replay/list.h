// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <stdbool.h>
#include <stdint.h>

// A trace's requests, which stay on the host as the tenant's attachment.
// analysis/vbasim/_machine/traces/layout.py writes them.

enum action
{
    READ,
    WRITE,
    FUA_WRITE,
    TRIM,
    FLUSH,
    SYNC,
    DATASYNC,
};

enum
{
    SECTOR = 512,
};

struct request
{
    uint64_t due_ns; // from the first request
    uint32_t sector;
    uint32_t action : 3;
    uint32_t after_flush : 1; // a flush must end before it starts
    uint32_t sectors : 28;
};

// With a `period_ns`, the list repeats for ever, that much later each time.
void list_open(uint64_t count, uint64_t period_ns);

// Gives a thread the next request, unless none is left.
bool list_take(struct request *request);
