// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <span>

#include "model/parts.hh"
#include "ssd_channels/arbitration/vbasim_arbiter.h"

namespace vbasim
{

/// Decides which queue or channel gives the drive its next command. Each file
/// in policies/ is one. vbasim_arbiter.h gives the contract.
class Arbiter
{
  public:
    using Context = vbasim_weights;
    using Contender = vbasim_contender;
    using Contenders = std::span<const Contender>;

    static std::unique_ptr<Arbiter> load(const std::string &path,
                                         const Context &weights);
    virtual ~Arbiter() = default;

    /// An NVMe drive offers priorities to the host only if this is true.
    virtual bool heedsPriorities() const { return false; }
    virtual std::size_t choose(Contenders contenders) = 0;
};

} // namespace vbasim
