// SPDX-License-Identifier: BSD-3-Clause
// Zipf's law: of n items, that of rank k comes up in proportion to k^-theta.
//
// This is rejection-inversion (Hoermann and Derflinger, 1996). It is exact for
// any theta above 0, and needs no table. A draw picks a point of the area
// under x^-theta, and takes the nearest rank. The area around each rank is a
// little more than that rank's weight, and a point in the excess is drawn
// again.
#pragma once

#include <math.h>

#include "guest/abi/random.h"

struct zipf
{
    double theta;
    double least_area;
    double most_area;
    uint64_t count;
    uint64_t step; // from one rank's item to the next's
};

// The integral of t^-theta from 1 to x.
static inline double
zipf_area(double theta, double x)
{
    return theta == 1 ? log(x) : expm1((1 - theta) * log(x)) / (1 - theta);
}

static inline double
zipf_point(double theta, double area)
{
    return exp(theta == 1 ? area : log1p((1 - theta) * area) / (1 - theta));
}

static inline uint64_t
zipf_common_factor(uint64_t a, uint64_t b)
{
    while (b != 0) {
        const uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

// `count` is below 2^32.
static inline struct zipf
zipf_start(double theta, uint64_t count)
{
    // A step of the golden ratio spreads the popular items evenly.
    struct zipf zipf = {theta, zipf_area(theta, 1.5) - 1,
                        zipf_area(theta, (double)count + 0.5), count,
                        count * 0x9E3779B9 >> 32};
    while (zipf_common_factor(zipf.step, count) != 1)
        ++zipf.step;
    return zipf;
}

// Returns a rank, from 1.
static inline uint64_t
zipf_rank(const struct zipf *zipf, uint64_t *state)
{
    for (;;) {
        const double area =
            zipf->least_area +
            random_share(state) * (zipf->most_area - zipf->least_area);
        const double nearest = zipf_point(zipf->theta, area) + 0.5;
        if (!(nearest >= 1 && nearest < (double)zipf->count + 1))
            continue;
        const double rank = (double)(int64_t)nearest;
        if (area >=
            zipf_area(zipf->theta, rank + 0.5) - exp(-zipf->theta * log(rank)))
            return (uint64_t)rank;
    }
}

// Returns an item, from 0. Inlining it would slow the uniform patterns down.
static __attribute__((noinline, unused)) uint64_t
zipf_item(const struct zipf *zipf, uint64_t *state)
{
    return zipf_rank(zipf, state) * zipf->step % zipf->count;
}
