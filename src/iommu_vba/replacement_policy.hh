// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include "iommu_vba/vbasim_policy.h"
#include "model/parts.hh"

namespace vbasim
{

/// Decides which entry leaves a full cache. Each file in policies/ is one.
/// The calls are those of vbasim_policy.h, which gives their contract.
class ReplacementPolicy
{
  public:
    using Context = vbasim_cache_shape;
    using Entry = vbasim_cache_entry;

    static std::unique_ptr<ReplacementPolicy> load(const std::string &path,
                                                   const Context &shape);
    virtual ~ReplacementPolicy() = default;

    virtual void fill(const Entry &entry) = 0;
    virtual void hit(const Entry &entry) = 0;
    virtual void drop(const Entry &entry) = 0;
    virtual std::uint32_t victim(std::uint32_t set) = 0;
};

} // namespace vbasim
