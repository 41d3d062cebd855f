// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <vector>

#include "guest/abi/moneta.h"

#include "model/archive.hh"
#include "model/config.hh"
#include "model/extent.hh"

namespace vbasim::moneta
{

/// The table that all channels' trees share, and their roots (section 4.3).
/// The kernel shapes the trees. Whatever it writes, a look-up ends.
class PermissionTable
{
  public:
    struct Verdict
    {
        bool allowed = false;
        unsigned nodes = 0; ///< that were read
    };

    explicit PermissionTable(const MonetaConfig &config)
        : entries(config.tableEntries + 1), roots(config.channels)
    {}

    Verdict lookUp(std::uint32_t channel, Extent<DriveAddr> range,
                   bool write) const;

    // These return false, or zeros, for an index that is out of range.
    bool setEntry(std::uint32_t index, const vba_moneta_entry &entry);
    bool setRoot(std::uint32_t channel, std::uint32_t index);
    vba_moneta_entry entry(std::uint64_t index) const;
    std::uint32_t root(std::uint64_t channel) const;

    void transferState(Archive &archive);

  private:
    std::vector<vba_moneta_entry> entries; ///< the first is unused
    std::vector<std::uint32_t> roots;
};

} // namespace vbasim::moneta
