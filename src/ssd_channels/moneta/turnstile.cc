// SPDX-License-Identifier: BSD-3-Clause

#include "ssd_channels/moneta/turnstile.hh"

#include <utility>

namespace vbasim::moneta
{

Turnstile::Batch &
Turnstile::openBatch()
{
    if (batches.empty() || batches.back().update != nullptr)
        batches.emplace_back();
    return batches.back();
}

Signal::Wait
Turnstile::enterCommand(Ticket &ticket)
{
    const bool waits = std::exchange(occupied, true);
    if (waits) {
        openBatch().commands[ticket.contender.id].push_back(&ticket);
    } else {
        // A policy sees every command, so that it can keep count.
        arbitration.enter(ticket.contender);
        arbitration.decide();
    }
    return Signal::Wait(ticket.called, !waits);
}

Signal::Wait
Turnstile::enterUpdate(Ticket &ticket)
{
    const bool waits = std::exchange(occupied, true);
    if (waits)
        openBatch().update = &ticket;
    return Signal::Wait(ticket.called, !waits);
}

void
Turnstile::leave()
{
    occupied = !batches.empty();
    if (occupied)
        takeNext()->called.wakeOne();
}

Turnstile::Ticket *
Turnstile::takeNext()
{
    Batch &batch = batches.front();
    for (const auto &[channel, line] : batch.commands)
        arbitration.enter(line.front()->contender);
    Ticket *next = nullptr;
    if (const auto channel = arbitration.decide()) {
        std::deque<Ticket *> &line = batch.commands[*channel];
        next = line.front();
        line.pop_front();
        if (line.empty())
            batch.commands.erase(*channel);
    } else {
        next = std::exchange(batch.update, nullptr);
    }
    if (batch.commands.empty() && batch.update == nullptr)
        batches.pop_front();
    return next;
}

} // namespace vbasim::moneta
