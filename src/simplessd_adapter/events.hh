// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <algorithm>
#include <deque>
#include <map>
#include <optional>

#include <sim/simulator.hh>

namespace vbasim::simplessd
{

/// SimpleSSD's clock and events. Those of one instant run in the order in
/// which they were scheduled, as in SimpleSSD-Standalone.
class Events final : public SimpleSSD::Simulator
{
  public:
    /// Runs the events up to a time, and sets the clock to it.
    void runUntil(std::uint64_t limit)
    {
        while (next() <= limit) {
            const auto [when, id] = *queue.begin();
            descheduleEvent(id);
            now = when;
            slot(id).action(now);
        }
        now = limit;
    }

    std::uint64_t next() const
    {
        return queue.empty() ? UINT64_MAX : queue.begin()->first;
    }

    std::uint64_t getCurrentTick() override { return now; }

    SimpleSSD::Event allocateEvent(SimpleSSD::EventFunction action) override
    {
        slots.push_back({std::move(action), std::nullopt});
        return slots.size();
    }

    void scheduleEvent(SimpleSSD::Event id, std::uint64_t when) override
    {
        descheduleEvent(id);
        slot(id).place = queue.emplace(std::max(when, now), id);
    }

    void descheduleEvent(SimpleSSD::Event id) override
    {
        if (auto &place = slot(id).place) {
            queue.erase(*place);
            place.reset();
        }
    }

    bool isScheduled(SimpleSSD::Event id, std::uint64_t *when) override
    {
        const auto &place = slot(id).place;
        if (place && when != nullptr)
            *when = (*place)->first;
        return place.has_value();
    }

    void deallocateEvent(SimpleSSD::Event id) override { descheduleEvent(id); }

  private:
    using Queue = std::multimap<std::uint64_t, SimpleSSD::Event>;

    struct Slot
    {
        SimpleSSD::EventFunction action;
        std::optional<Queue::iterator> place;
    };

    Slot &slot(SimpleSSD::Event id) { return slots.at(id - 1); }

    Queue queue;
    std::deque<Slot> slots;
    std::uint64_t now = 0;
};

} // namespace vbasim::simplessd
