// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <vector>

#include "guest/abi/priority.h"
#include "model/engine.hh"
#include "model/statistics.hh"
#include "ssd_channels/arbitration/arbiter.hh"

namespace vbasim
{

inline vbasim_class
classOf(vba_priority priority)
{
    return static_cast<vbasim_class>(VBASIM_CLASS_URGENT + int{priority});
}

/// One front end's contests for the drive: it enters each queue or channel
/// that has a command, and then asks for the winner.
class Arbitration
{
  public:
    /// `group` is the front end's prefix for keys and statistics.
    Arbitration(Engine &engine, const std::string &group,
                const PartChoice &policy, const SsdConfig &config,
                Statistics &stats);

    bool heedsPriorities() const { return arbiter->heedsPriorities(); }

    /// The IDs of one contest must rise.
    void enter(const Arbiter::Contender &contender)
    {
        contenders.push_back(contender);
    }

    /// Ends the contest. Returns the winner's ID, if any had entered.
    std::optional<std::uint32_t> decide();

  private:
    Engine &engine;
    std::string key;
    std::unique_ptr<Arbiter> arbiter;
    std::vector<Arbiter::Contender> contenders;
    Counter &contests;
};

} // namespace vbasim
