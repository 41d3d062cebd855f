// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <optional>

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

    /// Counts invalidations. An answer that one has overtaken is not kept.
    std::uint64_t epoch() const { return invalidations; }
    void fill(const TranslationRequest &request, const Translation &answer,
              std::uint64_t askedInEpoch);

    void invalidate(AddressSpace process, VirtAddr first, VirtAddr last);

  private:
    std::uint64_t entries;
    TranslationCache pages;
    std::uint64_t invalidations = 0;
    LabelledCounter &hits;
    LabelledCounter &misses;
};

} // namespace vbasim
