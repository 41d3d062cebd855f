// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include "guest/shim/direct.h"
#include "guest/shim/files.h"

// Sends each request to the drive or to the kernel, and counts which. Results
// and errno are those of the system calls.

ssize_t route_at_offset(struct file *file, struct request request);
ssize_t route_at_position(struct file *file, struct request request);
off_t route_seek(struct file *file, off_t offset, int whence);

// What fsync() does before the kernel's part. Returns false on an I/O error.
bool route_flush(struct file *file);
