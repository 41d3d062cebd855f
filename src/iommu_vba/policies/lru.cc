// SPDX-License-Identifier: BSD-3-Clause

#include "iommu_vba/policies/queue_policy.hh"

namespace vbasim
{

namespace
{

/// Least recently used: evicts the entry that has gone longest without a hit.
class Lru final : public QueuePolicy
{
  public:
    using QueuePolicy::QueuePolicy;

    void hit(const Entry &entry) override
    {
        drop(entry);
        fill(entry);
    }
};

const BuiltIn<ReplacementPolicy, Lru> Registered(__FILE__);

} // namespace

} // namespace vbasim
