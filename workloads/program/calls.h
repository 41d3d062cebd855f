// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

// What runtimer shares with the timer of calls, which it preloads into each of
// a program's processes. This variable names the file.
#define CALLS_VARIABLE "VBASIM_CALLS"
#define CALLS_LIBRARY "/lib/libvbacalls.so"

// A further byte for the socket of guest/include/vbasim/region.h. The answer
// comes once the output so far has been searched for the region's lines.
#define REGION_READ_OUTPUT 'o'

enum
{
    CALL_SETS = 64,
};

struct calls
{
    uint32_t tenant;
    dev_t drive;
    char socket[32];
    // The program's standard output and error, while a line is awaited there.
    struct
    {
        dev_t device;
        ino_t inode;
    } outputs[2];
    bool awaits_line;
    bool in_region;
    // The threads that have made a timed call. Each takes the next set, so
    // that counting does not move cache lines between their cores.
    _Alignas(64) uint64_t threads;
    struct
    {
        _Alignas(64) uint64_t bytes[2]; // read, and written
    } sets[CALL_SETS];
};
