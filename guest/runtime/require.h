// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

#include "guest/runtime/control.h"

// Ends the run, with the cause on the console, unless a step of init worked.
static inline void
require(bool worked, const char *what)
{
    if (worked)
        return;
    fprintf(stderr, "vbasim init: %s: %s\n", what, strerror(errno));
    tcdrain(STDERR_FILENO);
    control_mark(VBA_MARK_FAILED, 0);
    _exit(1);
}
