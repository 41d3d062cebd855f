// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <cstdint>
#include <limits>

namespace vbasim
{

/// An instant or a duration, in picoseconds.
using Time = std::uint64_t;

/// A Process Address Space ID, by which a device names a process to the IOMMU.
using Pasid = std::uint32_t;

inline constexpr Time Never = std::numeric_limits<Time>::max();
inline constexpr Time Nanosecond = 1000;
inline constexpr Time Second = 1'000'000'000'000;
inline constexpr std::uint64_t PageSize = 4096;

constexpr std::uint64_t
divideUp(std::uint64_t value, std::uint64_t divisor)
{
    return (value + divisor - 1) / divisor;
}

/// value * multiplier / divisor, rounded up, with no overflow on the way.
constexpr std::uint64_t
scaleUp(std::uint64_t value, std::uint64_t multiplier, std::uint64_t divisor)
{
    const __uint128_t dividend =
        static_cast<__uint128_t>(value) * multiplier + divisor - 1;
    // The narrower division is one instruction.
    return dividend >> 64 == 0 ? static_cast<std::uint64_t>(dividend) / divisor
                               : dividend / divisor;
}

/// Bytes from an address to the next multiple of size.
constexpr std::uint64_t
toBoundary(std::uint64_t address, std::uint64_t size)
{
    return size - address % size;
}

} // namespace vbasim
