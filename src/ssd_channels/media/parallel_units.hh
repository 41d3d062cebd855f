// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <vector>

#include "model/config.hh"
#include "model/statistics.hh"
#include "model/waiting.hh"
#include "ssd_channels/media/media.hh"

namespace vbasim
{

/// Write-in-place media such as Optane: stripes spread over units, each
/// serving one access at a time, and one bus that all their data crosses.
class ParallelUnits final : public Media
{
  public:
    ParallelUnits(Engine &engine, const MediaConfig &config,
                  Statistics &stats);

    std::uint64_t pieceSize() const override { return config.stripe; }

    Task<> read(Extent piece) override;
    Task<> write(Extent piece) override;

    // There is no mapping table to update and no volatile cache to empty.
    Task<> trim(Extent) override { co_return; }

    Task<> flush(Extent) override { co_return; }

  private:
    Server::Turn useUnit(Extent piece, Time duration);
    Server::Turn useBus(Extent piece);

    Engine &engine;
    MediaConfig config;
    std::vector<Server> units;
    Server bus;
    MediaCounters counters;
};

} // namespace vbasim
