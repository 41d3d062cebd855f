// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <optional>

#include "ssd_channels/arbitration/arbiter.hh"

namespace vbasim
{

/// Gives turns in the order of IDs, and begins again after the highest.
class Rotation
{
  public:
    /// Returns the index of the next contender that `isMember` accepts.
    template <class Predicate>
    std::optional<std::size_t> next(Arbiter::Contenders contenders,
                                    Predicate isMember)
    {
        std::optional<std::size_t> chosen;
        for (std::size_t i = 0; i < contenders.size(); ++i) {
            if (!isMember(contenders[i]))
                continue;
            if (!chosen || contenders[i].id > last)
                chosen = i;
            if (contenders[i].id > last)
                break;
        }
        if (chosen)
            last = contenders[*chosen].id;
        return chosen;
    }

  private:
    std::uint32_t last = 0;
};

} // namespace vbasim
