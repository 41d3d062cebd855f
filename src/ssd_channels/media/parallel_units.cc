// SPDX-License-Identifier: BSD-3-Clause

#include "ssd_channels/media/parallel_units.hh"

namespace vbasim
{

ParallelUnits::ParallelUnits(Engine &engine, const MediaConfig &config,
                             Statistics &stats)
    : engine(engine), config(config), units(config.units), counters(stats)
{}

Task<>
ParallelUnits::read(Extent piece)
{
    ++counters.reads;
    co_await useUnit(piece, config.readLatency);
    co_await useBus(piece);
}

Task<>
ParallelUnits::write(Extent piece)
{
    ++counters.writes;
    co_await useBus(piece);
    co_await useUnit(piece, config.writeLatency);
}

Task<>
ParallelUnits::useUnit(Extent piece, Time duration)
{
    const Time unqueued = engine.now() + duration;
    co_await units[piece.start / config.stripe % units.size()].occupy(
        engine, duration);
    counters.unitWait += engine.now() - unqueued;
}

Task<>
ParallelUnits::useBus(Extent piece)
{
    const Time duration = scaleUp(piece.length, Second, config.bandwidth);
    const Time unqueued = engine.now() + duration;
    co_await bus.occupy(engine, duration);
    counters.busWait += engine.now() - unqueued;
}

} // namespace vbasim
