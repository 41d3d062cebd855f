// SPDX-License-Identifier: BSD-3-Clause
#pragma once

// The command line that the load generator and the bench host share.

#include <stdlib.h>
#include <unistd.h>

#include "guest/abi/pattern.h"

#define WORKLOAD_OPERANDS 8
#define WORKLOAD_USAGE                                                        \
    "[-t] [-r REVOKE_NS] [-d DEPTH] [-P] [-c CHANGE_NS] [-e EXTENTS] [-a] "   \
    "[-p] PLACE RW BS FILE_SIZE JOBS IOS WARMUP_IOS SEED"

static inline bool
workload_option(struct workload *workload, int option)
{
    const uint64_t number = optarg ? strtoull(optarg, NULL, 10) : 0;
    workload->has_timeline |= option == 't';
    workload->processes |= option == 'P';
    workload->adjacent |= option == 'a';
    workload->primes |= option == 'p';
    if (option == 'r')
        workload->revoke_ns = number;
    if (option == 'd')
        workload->iodepth = number;
    if (option == 'c')
        workload->change_ns = number;
    if (option == 'e')
        workload->extents = number;
    return option != '?';
}

// Returns the index of PLACE, or 0 if the arguments are wrong.
static inline int
workload_parse(struct workload *workload, int argc, char **argv)
{
    memset(workload, 0, sizeof *workload);
    workload->iodepth = 1;
    workload->extents = 1;
    for (int option; (option = getopt(argc, argv, "+tr:d:Pc:e:ap")) != -1;) {
        if (!workload_option(workload, option))
            return 0;
    }
    if (argc - optind < WORKLOAD_OPERANDS)
        return 0;
    workload->rw = argv[optind + 1];
    uint64_t *const numbers[] = {&workload->bs,         &workload->file_size,
                                 &workload->jobs,       &workload->ios,
                                 &workload->warmup_ios, &workload->seed};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; ++i)
        *numbers[i] = strtoull(argv[optind + 2 + i], NULL, 10);
    return optind;
}
