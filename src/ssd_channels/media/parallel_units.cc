// SPDX-License-Identifier: BSD-3-Clause

#include "ssd_channels/media/parallel_units.hh"

namespace vbasim
{

ParallelUnits::ParallelUnits(Engine &engine, const MediaConfig &config,
                             Statistics &stats)
    : engine(engine), config(config), units(config.units),
      reads(stats.add("media.reads", Unit::Count, "Reads of up to a stripe")),
      writes(
          stats.add("media.writes", Unit::Count, "Writes of up to a stripe")),
      unitWait(stats.add("media.unit_wait_ps", Unit::Picoseconds,
                         "Time that accesses queued for their unit")),
      busWait(stats.add("media.bus_wait_ps", Unit::Picoseconds,
                        "Time that accesses queued for the bus"))
{}

Task<>
ParallelUnits::read(Extent piece)
{
    ++reads;
    co_await useUnit(piece, config.readLatency);
    co_await useBus(piece);
}

Task<>
ParallelUnits::write(Extent piece)
{
    ++writes;
    co_await useBus(piece);
    co_await useUnit(piece, config.writeLatency);
}

Task<>
ParallelUnits::useUnit(Extent piece, Time duration)
{
    const Time unqueued = engine.now() + duration;
    co_await units[piece.start / config.stripe % units.size()].occupy(
        engine, duration);
    unitWait += engine.now() - unqueued;
}

Task<>
ParallelUnits::useBus(Extent piece)
{
    const Time duration = scaleUp(piece.length, Second, config.bandwidth);
    const Time unqueued = engine.now() + duration;
    co_await bus.occupy(engine, duration);
    busWait += engine.now() - unqueued;
}

} // namespace vbasim
