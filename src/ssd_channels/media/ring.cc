// SPDX-License-Identifier: BSD-3-Clause

#include "ssd_channels/media/ring.hh"

namespace vbasim
{

Ring::Ring(Engine &engine, const MediaConfig &config, Statistics &stats)
    : engine(engine), config(config), units(config.units),
      segments(config.units + 1), counters(stats)
{}

Task<>
Ring::access(Extent piece, bool write)
{
    ++(write ? counters.writes : counters.reads);
    const std::size_t unit = piece.start / config.stripe % units.size();
    const Time moving = scaleUp(piece.length, Second, config.bandwidth);
    co_await travel(0, unit + 1, write ? moving : 0);

    // A unit fills or empties its own buffer at the ring's rate.
    const Time busy =
        (write ? config.writeLatency : config.readLatency) + moving;
    co_await units[unit].occupy(engine, busy, &counters.unitWait);

    co_await travel(unit + 1, segments.size(), write ? 0 : moving);
}

Until
Ring::travel(std::size_t first, std::size_t end, Time duration)
{
    Time head = engine.now();
    for (std::size_t i = first; i < end; ++i) {
        // Messages without data slip in between the data's words.
        if (duration > 0) {
            counters.busWait += std::max(segments[i], head) - head;
            head = std::max(segments[i], head);
            segments[i] = head + duration;
        }
        head += config.ringHop;
    }
    return {engine, head + duration};
}

} // namespace vbasim
