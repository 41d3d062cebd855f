// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <optional>

#include "iommu_vba/epochs.hh"
#include "iommu_vba/translation_cache.hh"
#include "model/statistics.hh"

namespace vbasim
{

/// A device's Address Translation Cache. It holds pages of buffers, with the
/// right that they were asked for, and never blocks.
class DeviceCache
{
  public:
    DeviceCache(Engine &engine, const SsdConfig &config, Statistics &stats);

    bool exists() const { return entries > 0; }

    /// The answer, if every page of the range is held.
    std::optional<Translation> find(const TranslationRequest &request);

    /// An answer is kept only if its process's epoch has not moved on.
    std::uint64_t epoch(AddressSpace process) const
    {
        return epochs.of(process);
    }
    void fill(const TranslationRequest &request, const Translation &answer,
              std::uint64_t askedInEpoch);

    void invalidate(AddressSpace process, VirtAddr first, VirtAddr last);

  private:
    std::uint64_t entries;
    TranslationCache pages;
    Epochs epochs;
    LabelledCounter &hits;
    LabelledCounter &misses;
};

} // namespace vbasim
