// SPDX-License-Identifier: BSD-3-Clause
// Random numbers that are the same on every host.
#pragma once

#include <stdint.h>

// SplitMix64 (Steele, Lea and Flood, 2014).
static inline uint64_t
random_bits(uint64_t *state)
{
    uint64_t z = *state += 0x9E3779B97F4A7C15;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9;
    z = (z ^ z >> 27) * 0x94D049BB133111EB;
    return z ^ z >> 31;
}

// Returns a state whose numbers do not follow those of a nearby seed.
static inline uint64_t
random_state(uint64_t seed)
{
    return random_bits(&seed);
}

// Uniform, above 0 and below 1.
static inline double
random_share(uint64_t *state)
{
    return ((double)(int64_t)(random_bits(state) >> 12) + 0.5) * 0x1p-52;
}
