// SPDX-License-Identifier: BSD-3-Clause
#pragma once

// What makes the guest an ordinary Linux to a program. A failure ends the run.

// Adds the usual mounts and links under /dev, a host name and loopback.
void system_furnish(void);

// Makes the image of workload.packages the root. Our own files show wherever
// it has none, and changes go to RAM.
void system_enter_packages(void);
