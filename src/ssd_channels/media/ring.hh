// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <vector>

#include "model/config.hh"
#include "model/statistics.hh"
#include "model/waiting.hh"
#include "ssd_channels/media/media.hh"

namespace vbasim
{

/// Moneta's array: memory controllers on a one-way ring that starts and ends
/// at the drive's controller. Every access goes once around, and carries its
/// data on the way out (a write) or on the way back (a read).
class Ring final : public Media
{
  public:
    Ring(Engine &engine, const MediaConfig &config, Statistics &stats);

    std::uint64_t pieceSize() const override { return config.stripe; }
    Task<> read(Extent piece) override { return access(piece, false); }
    Task<> write(Extent piece) override { return access(piece, true); }
    Task<> trim(Extent) override { co_return; }
    Task<> flush(Extent) override { co_return; }

  private:
    Task<> access(Extent piece, bool write);
    /// Crosses the segments from `first` up to `end`, holding each for
    /// `duration`. The head goes on to the next while the tail follows.
    Until travel(std::size_t first, std::size_t end, Time duration);

    Engine &engine;
    MediaConfig config;
    std::vector<Server> units;
    /// When each segment is free. Segment i leads to unit i.
    std::vector<Time> segments;
    MediaCounters counters;
};

} // namespace vbasim
