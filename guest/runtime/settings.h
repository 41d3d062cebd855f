// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <fcntl.h>
#include <stdlib.h>

#include "guest/runtime/require.h"

// The kernel's settings, in /proc and /sys. A failure ends the run.

static inline void
write_text(const char *path, const char *text)
{
    const int fd = open(path, O_WRONLY | O_CLOEXEC);
    require(fd >= 0 && write(fd, text, strlen(text)) > 0, path);
    close(fd);
}

static inline unsigned long
read_number(const char *path)
{
    char text[32] = "";
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    require(fd >= 0 && read(fd, text, sizeof text - 1) > 0, path);
    close(fd);
    return strtoul(text, NULL, 0);
}
