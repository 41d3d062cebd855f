// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <vector>

#include "model/waiting.hh"
#include "ssd_channels/media/media.hh"

namespace vbasim
{

/// The base of media that write in place, and that spread consecutive stripes
/// over units. Each unit serves one access at a time.
class StripedMedia : public Media
{
  public:
    explicit StripedMedia(const Context &context)
        : engine(context.engine), config(context.config.media),
          units(config.units), counters(context.stats)
    {}

    std::uint64_t pieceSize() const final { return config.stripe; }

  protected:
    std::size_t unitOf(const MediaRequest &request) const
    {
        return request.range.start.raw() / config.stripe % units.size();
    }

    /// How long the request's data takes at media.bandwidth.
    Time movingTime(const MediaRequest &request) const
    {
        return scaleUp(request.range.length, Second, config.bandwidth);
    }

    Engine &engine;
    const MediaConfig config;
    std::vector<Server> units;
    MediaCounters counters;
};

} // namespace vbasim
