// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <stdbool.h>

struct job
{
    char **arguments;
    char **environment;
    bool self_marks;
};

// Reads the job from the control port, and creates its files.
struct job job_receive(void);
