// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <stdint.h>

// The NVMe namespace on which a file's file system lies.
struct device
{
    uint32_t nsid;
    char block_path[32];     // such as /dev/nvme0n1
    char character_path[32]; // such as /dev/ng0n1
};

// Ends the program unless the file system is on a whole NVMe namespace. The
// file's extents would not be the namespace's own offsets on a partition.
struct device device_of(int fd);
