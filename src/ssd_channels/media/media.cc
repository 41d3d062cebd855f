// SPDX-License-Identifier: BSD-3-Clause

#include "ssd_channels/media/media.hh"

#include <filesystem>
#include <sstream>

namespace vbasim
{

MediaCounters::MediaCounters(Statistics &stats)
    : reads(stats.addLabelled(
          "media.reads", Unit::Count,
          "Reads, each of up to a stripe on built-in media")),
      writes(
          stats.addLabelled("media.writes", Unit::Count, "Writes, likewise")),
      unitWait(stats.addLabelled("media.unit_wait_ps", Unit::Picoseconds,
                                 "Time that accesses queued for their unit")),
      busWait(stats.addLabelled(
          "media.bus_wait_ps", Unit::Picoseconds,
          "Time that accesses queued for the bus or the ring"))
{}

std::unique_ptr<Media>
Media::make(const Context &context)
{
    const Config &config = context.config;
    PartChoice choice = config.media.model;
    if (!config.mediaFiles.library.empty())
        choice = std::filesystem::absolute(config.mediaFiles.library);
    else if (choice == "auto")
        choice = config.media.ring != 0 ? "ring" : "bus";
    std::unique_ptr<Media> media =
        Parts<Media>::make("media.model", choice, context);
    if (media->identity.empty())
        media->identity = choice;
    return media;
}

bool
Media::checkpoint(Archive &archive)
{
    std::string savedBy = identity;
    std::string state;
    if (!archive.restoring()) {
        std::ostringstream out;
        Archive own(out);
        transferState(own);
        state = std::move(out).str();
    }
    archive.text(savedBy);
    archive.text(state);
    if (archive.restoring() && !state.empty()) {
        if (savedBy != identity)
            throw std::runtime_error(
                "the checkpoint holds the state of the media '" + savedBy +
                "', but the drive has '" + identity + "'");
        std::istringstream in(state);
        Archive own(in);
        transferState(own);
    }
    return !state.empty();
}

} // namespace vbasim
