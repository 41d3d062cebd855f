// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <deque>
#include <map>

#include "model/waiting.hh"
#include "ssd_channels/arbitration/arbitration.hh"

namespace vbasim::moneta
{

/// Lets commands and updates into the retag unit, one at a time. Arbitration
/// chooses among the channels. A channel's own commands keep their order, and
/// no command passes an update or is passed by one.
class Turnstile
{
  public:
    /// A place in the line. It must last until its task has been let in.
    struct Ticket
    {
        Signal called;
        Arbiter::Contender contender{}; ///< unused for an update
    };

    explicit Turnstile(Arbitration arbitration)
        : arbitration(std::move(arbitration))
    {}

    Signal::Wait enterCommand(Ticket &ticket);
    Signal::Wait enterUpdate(Ticket &ticket);
    void leave();

  private:
    /// The commands that wait, by channel, and the update that came next.
    struct Batch
    {
        std::map<std::uint32_t, std::deque<Ticket *>> commands;
        Ticket *update = nullptr;
    };

    Batch &openBatch();
    Ticket *takeNext();

    Arbitration arbitration;
    std::deque<Batch> batches; ///< none of them is empty
    bool occupied = false;
};

} // namespace vbasim::moneta
