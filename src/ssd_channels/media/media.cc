// SPDX-License-Identifier: BSD-3-Clause

#include "ssd_channels/media/media.hh"

#include "ssd_channels/media/parallel_units.hh"
#include "ssd_channels/media/ring.hh"

namespace vbasim
{

MediaCounters::MediaCounters(Statistics &stats)
    : reads(stats.add("media.reads", Unit::Count, "Reads of up to a stripe")),
      writes(
          stats.add("media.writes", Unit::Count, "Writes of up to a stripe")),
      unitWait(stats.add("media.unit_wait_ps", Unit::Picoseconds,
                         "Time that accesses queued for their unit")),
      busWait(stats.add("media.bus_wait_ps", Unit::Picoseconds,
                        "Time that accesses queued for the bus or the ring"))
{}

std::unique_ptr<Media>
Media::make(Engine &engine, const MediaConfig &config, Statistics &stats)
{
    if (config.ring != 0)
        return std::make_unique<Ring>(engine, config, stats);
    return std::make_unique<ParallelUnits>(engine, config, stats);
}

} // namespace vbasim
