// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <stdexcept>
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

    /// For counts that are kept elsewhere: `refresher` copies them in.
    void beforeReading(std::function<void()> refresher)
    {
        refreshers.push_back(std::move(refresher));
    }

    void refresh() const
    {
        for (const auto &refresher : refreshers)
            refresher();
    }

    const std::deque<Statistic> &all() const
    {
        refresh();
        return entries;
    }

    /// Throws std::out_of_range if there is no such statistic.
    Counter value(const std::string &name) const
    {
        for (const Statistic &each : all()) {
            if (each.name == name)
                return each.value;
        }
        throw std::out_of_range("no statistic is named " + name);
    }

  private:
    std::deque<std::function<void()>> refreshers;
    std::deque<Statistic> entries;
};

} // namespace vbasim
