// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <unordered_map>
#include <vector>

#include "model/waiting.hh"
#include "ssd_channels/media/media.hh"
#include "ssd_channels/media/media_library.hh"

namespace vbasim
{

/// Media whose timing comes from a library, such as the SimpleSSD adapter.
class LoadedMedia final : public Media, private Event
{
  public:
    /// Gives `config` the media's shape.
    LoadedMedia(Engine &engine, Config &config, Statistics &stats);

    /// The library divides a request among its channels itself.
    std::uint64_t pieceSize() const override { return Never / 2 + 1; }

    Task<> read(Extent piece) override;
    Task<> write(Extent piece) override;
    Task<> trim(Extent range) override;
    Task<> flush(Extent range) override;

    void occupy(Extent range) override;
    void transferState(Archive &archive) override;

  private:
    void occupyListed(const std::string &path, std::uint64_t capacity);
    void addStatistics(Statistics &stats);
    Task<> serve(vbasim_media_operation operation, Extent range);
    void fire() override;
    void check(const char *error) const;

    Engine &engine;
    const MediaLibrary library;
    std::unordered_map<std::uint64_t, Signal *> underWay;
    std::uint64_t lastId = 0;
    bool changed = false;
    MediaCounters counters;
    std::vector<Counter *> ownCounters;
};

} // namespace vbasim
