// SPDX-License-Identifier: BSD-3-Clause

#include <algorithm>

#include "ssd_channels/arbitration/arbiter.hh"

namespace vbasim
{

namespace
{

/// Commands go in the order in which they were issued, as if in one queue.
class OldestFirst final : public Arbiter
{
  public:
    explicit OldestFirst(const Context &) {}

    std::size_t choose(Contenders contenders) override
    {
        return std::ranges::min_element(contenders, {}, &Contender::since_ps) -
               contenders.begin();
    }
};

const BuiltIn<Arbiter, OldestFirst> Registered(__FILE__);

} // namespace

} // namespace vbasim
