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

Server::Turn
ParallelUnits::useUnit(Extent piece, Time duration)
{
    Server &unit = units[piece.start / config.stripe % units.size()];
    return unit.occupy(engine, duration, &counters.unitWait);
}

Server::Turn
ParallelUnits::useBus(Extent piece)
{
    return bus.occupy(engine, scaleUp(piece.length, Second, config.bandwidth),
                      &counters.busWait);
}

} // namespace vbasim
