// SPDX-License-Identifier: BSD-3-Clause

#include "iommu_vba/policies/queue_policy.hh"

namespace vbasim
{

namespace
{

/// First in, first out: evicts the oldest entry, however often it is used.
class Fifo final : public QueuePolicy
{
  public:
    using QueuePolicy::QueuePolicy;

    void hit(const Entry &) override {}
};

const BuiltIn<ReplacementPolicy, Fifo> Registered(__FILE__);

} // namespace

} // namespace vbasim
