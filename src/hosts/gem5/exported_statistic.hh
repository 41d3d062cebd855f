// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "base/statistics.hh"
#include "model/statistics.hh"

namespace gem5
{

/// One of the library's statistics in stats.txt: its total as NAME, and its
/// shares as NAME_by_tenant::N, NAME_by_drive::N and NAME_by_pasid::N. Shares
/// that are zero are left out.
class VbaExportedStatistic
{
  public:
    /// gem5 fixes the size of a vector here, so every device must exist.
    VbaExportedStatistic(statistics::Group &group,
                         const vbasim::Statistics &all,
                         const vbasim::Statistic &source);

    /// Gives gem5 what has been counted since the last reset.
    void update();
    void reset();

  private:
    struct Shares
    {
        vbasim::Label label;
        std::unique_ptr<statistics::Vector> vector;
        std::map<std::uint32_t, vbasim::Counter> atReset{};
    };

    const vbasim::Statistics &all;
    const vbasim::Statistic &source;
    vbasim::Counter atReset = 0;
    statistics::Value total;
    std::vector<Shares> shares;
};

} // namespace gem5
