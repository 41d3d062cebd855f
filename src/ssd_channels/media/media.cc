// SPDX-License-Identifier: BSD-3-Clause

#include "ssd_channels/media/media.hh"

#include "ssd_channels/media/loaded_media.hh"
#include "ssd_channels/media/parallel_units.hh"
#include "ssd_channels/media/ring.hh"

namespace vbasim
{

MediaCounters::MediaCounters(Statistics &stats)
    : reads(stats.add("media.reads", Unit::Count,
                      "Reads, each of up to a stripe on built-in media")),
      writes(stats.add("media.writes", Unit::Count, "Writes, likewise")),
      unitWait(stats.add("media.unit_wait_ps", Unit::Picoseconds,
                         "Time that accesses queued for their unit")),
      busWait(stats.add("media.bus_wait_ps", Unit::Picoseconds,
                        "Time that accesses queued for the bus or the ring"))
{}

std::unique_ptr<Media>
Media::make(Engine &engine, Config &config, Statistics &stats)
{
    if (!config.mediaFiles.library.empty())
        return std::make_unique<LoadedMedia>(engine, config, stats);
    if (config.media.ring != 0)
        return std::make_unique<Ring>(engine, config.media, stats);
    return std::make_unique<ParallelUnits>(engine, config.media, stats);
}

} // namespace vbasim
