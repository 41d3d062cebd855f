// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <hil/hil.hh>

#include "ssd_channels/media/vbasim_media.h"

namespace vbasim::simplessd
{

/// SimpleSSD's statistics as counts that only grow, so that a region's are
/// differences. Its means become sums, and its rates are left out.
class Counts
{
  public:
    explicit Counts(SimpleSSD::HIL::HIL &hil);

    const std::vector<vbasim_media_statistic> &list() const { return shown; }

    void read(std::uint64_t *values) const;

  private:
    struct Source
    {
        std::string name;
        std::string description;
        std::size_t index;
        double scale = 1;
        std::optional<std::size_t> weight{}; ///< the count behind a mean
    };

    SimpleSSD::HIL::HIL &hil;
    std::vector<Source> sources;
    std::vector<vbasim_media_statistic> shown;
};

} // namespace vbasim::simplessd
