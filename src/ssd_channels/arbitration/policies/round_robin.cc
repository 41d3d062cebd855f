// SPDX-License-Identifier: BSD-3-Clause

#include "ssd_channels/arbitration/policies/rotation.hh"

namespace vbasim
{

namespace
{

/// NVMe 1.4, 4.13.1: all take turns, the admin queue too. A turn is one
/// command.
class RoundRobin final : public Arbiter
{
  public:
    explicit RoundRobin(const Context &) {}

    std::size_t choose(Contenders contenders) override
    {
        return rotation
            .next(contenders, [](const Contender &) { return true; })
            .value_or(0);
    }

  private:
    Rotation rotation;
};

const BuiltIn<Arbiter, RoundRobin> Registered(__FILE__);

} // namespace

} // namespace vbasim
