// SPDX-License-Identifier: BSD-3-Clause
#pragma once

// The command line that the load generator and the bench host share.

#include <getopt.h>
#include <stddef.h>
#include <stdlib.h>

#include "guest/abi/pattern.h"

#define WORKLOAD_OPERANDS 8
#define WORKLOAD_USAGE                                                        \
    "[--FIELD=NUMBER]... PLACE RW BS FILE_SIZE JOBS IOS WARMUP_IOS SEED"

// Each option sets the field of struct workload that has its name.
#define WORKLOAD_OPTION(field)                                                \
    {                                                                         \
#field, required_argument, NULL, offsetof(struct workload, field)     \
    }

// Returns the index of PLACE, or 0 if the arguments are wrong.
static inline int
workload_parse(struct workload *workload, int argc, char **argv)
{
    static const struct option options[] = {WORKLOAD_OPTION(iodepth),
                                            WORKLOAD_OPTION(extents),
                                            WORKLOAD_OPTION(revoke_ns),
                                            WORKLOAD_OPTION(change_ns),
                                            WORKLOAD_OPTION(rate),
                                            WORKLOAD_OPTION(poisson),
                                            WORKLOAD_OPTION(read_share),
                                            WORKLOAD_OPTION(zipf_millionths),
                                            WORKLOAD_OPTION(window),
                                            WORKLOAD_OPTION(huge_pages),
                                            WORKLOAD_OPTION(adjacent),
                                            WORKLOAD_OPTION(processes),
                                            WORKLOAD_OPTION(file_per_job),
                                            WORKLOAD_OPTION(primes),
                                            WORKLOAD_OPTION(has_timeline),
                                            WORKLOAD_OPTION(background),
                                            {NULL, 0, NULL, 0}};
    *workload = workload_defaults();
    optind = 0;
    for (int at; (at = getopt_long(argc, argv, "+", options, NULL)) != -1;) {
        if (at == '?')
            return 0;
        const uint64_t number = strtoull(optarg, NULL, 10);
        memcpy((char *)workload + at, &number, sizeof number);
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
