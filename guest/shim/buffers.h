// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/uio.h>

// The program's memory for a request. These functions return false where the
// kernel would refuse it or find a bad address.

struct buffers
{
    const struct iovec *parts;
    int count;
    bool parts_are_ours; // the array, and not what it points to
    // The rest is set by buffers_measure().
    size_t length;
    uintptr_t address_bits; // of all parts, for checks of alignment
    size_t length_bits;
};

bool buffers_measure(struct buffers *buffers);

// Copies the `length` bytes that lie `skip` bytes into the buffers.
bool buffers_copy(const struct buffers *buffers, size_t skip, char *ours,
                  size_t length, bool to_program);
