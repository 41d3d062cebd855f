// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <vector>

#include "iommu_vba/translation.hh"

namespace vbasim
{

/// Counts each process's invalidations. If one arrives while a translation is
/// under way, the answer may be stale, so no cache keeps it. Another process's
/// invalidation makes no difference.
class Epochs
{
  public:
    std::uint64_t of(AddressSpace process) const
    {
        return ofAll +
               (process.pasid < byPasid.size() ? byPasid[process.pasid] : 0);
    }

    void advance(AddressSpace process)
    {
        // No table has such a PASID, so nothing of it is ever cached.
        if (process.pasid >= MostPasids)
            return;
        if (process.pasid >= byPasid.size())
            byPasid.resize(process.pasid + 1);
        ++byPasid[process.pasid];
    }

    void advanceAll() { ++ofAll; }

  private:
    static constexpr Pasid MostPasids = 1 << 16;

    std::vector<std::uint64_t> byPasid;
    std::uint64_t ofAll = 0;
};

} // namespace vbasim
