// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <cstdint>
#include <deque>
#include <string>

namespace vbasim
{

/// A count that only grows. Hosts take differences to measure a region.
using Counter = std::uint64_t;

enum class Unit
{
    Count,
    Bytes,
    Picoseconds,
};

struct Statistic
{
    std::string name; ///< "iommu.walk_reads"
    Unit unit;
    std::string description;
    Counter value = 0;
};

/// A device's statistics. Each is declared where it is counted.
class Statistics
{
  public:
    Counter &add(std::string name, Unit unit, std::string description)
    {
        entries.push_back({std::move(name), unit, std::move(description)});
        return entries.back().value;
    }

    const std::deque<Statistic> &all() const { return entries; }

  private:
    std::deque<Statistic> entries;
};

} // namespace vbasim
