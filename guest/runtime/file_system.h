// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <stdbool.h>

// Tenant n has a file system of its own, on the NVMe namespace n + 1. So
// tenants share no journal and no allocator, and meet only in the hardware.

// Mounts it at /mnt/ssd, and goes there. If it `is_private`, only the calling
// thread and its children see it.
void file_system_mount(unsigned tenant, bool is_private);
void file_system_unmount(void);
