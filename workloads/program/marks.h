// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include "workloads/program/calls.h"

// Lets a program begin and end its region, by calls or by lines of output.
struct marks
{
    bool by_calls;
    // Texts that the lines contain. An empty one marks nothing.
    const char *begin_line;
    const char *end_line;
};

// Starts a thread that waits for the marks. `outputs` get the descriptors that
// the program must have as its standard output and error.
void marks_start(struct marks marks, struct calls *calls, int outputs[2]);

// Takes in what the program wrote last, after it has ended.
void marks_read_output(void);
