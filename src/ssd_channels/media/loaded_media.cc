// SPDX-License-Identifier: BSD-3-Clause

#include "ssd_channels/media/loaded_media.hh"

#include <fstream>
#include <iostream>
#include <span>
#include <stdexcept>

namespace vbasim
{

LoadedMedia::LoadedMedia(Engine &engine, Config &config, Statistics &stats)
    : engine(engine), library(config.mediaFiles), counters(stats)
{
    library.applyTo(config);
    addStatistics(stats);
    if (const char *notes = library.shape().notes)
        std::cerr << notes;
    if (config.mediaFiles.occupied.empty())
        std::cerr << "vbasim: the drive has no list of occupied blocks, so "
                     "reads of its image may skip the flash\n";
    else
        occupyListed(config.mediaFiles.occupied, config.ssd.capacity);
}

void
LoadedMedia::addStatistics(Statistics &stats)
{
    const vbasim_media_shape &shape = library.shape();
    for (const auto &[label, description] :
         std::span(shape.statistics, shape.statistic_count)) {
        const std::string name = label;
        if (name.empty() ||
            name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_.") !=
                std::string::npos)
            throw std::runtime_error("the media's statistic '" + name +
                                     "' must have only a-z, 0-9, _ and .");
        Unit unit = name.ends_with("bytes") ? Unit::Bytes : Unit::Count;
        unit = name.ends_with("_ps") ? Unit::Picoseconds : unit;
        ownCounters.push_back(&stats.add(name, unit, description));
    }
    stats.beforeReading([this] {
        std::vector<Counter> values(ownCounters.size());
        library->count(values.data());
        for (std::size_t i = 0; i < values.size(); ++i)
            *ownCounters[i] = std::max(*ownCounters[i], values[i]);
    });
}

void
LoadedMedia::occupyListed(const std::string &path, std::uint64_t capacity)
{
    std::ifstream list(path);
    bool whole = list.is_open();
    while (whole && !(list >> std::ws).eof()) {
        Extent range{};
        whole = list >> range.start >> range.length &&
                range.start <= capacity &&
                range.length <= capacity - range.start;
        if (whole)
            occupy(range);
    }
    if (!whole)
        throw std::runtime_error(path + " is not a list of offsets and "
                                        "lengths within the drive");
}

void
LoadedMedia::occupy(Extent range)
{
    if (range.length == 0)
        return;
    if (const char *error = library->occupy(range.start, range.length))
        throw std::runtime_error(error);
}

Task<>
LoadedMedia::read(Extent piece)
{
    ++counters.reads;
    return serve(VBASIM_MEDIA_READ, piece);
}

Task<>
LoadedMedia::write(Extent piece)
{
    ++counters.writes;
    changed = true;
    return serve(VBASIM_MEDIA_WRITE, piece);
}

Task<>
LoadedMedia::trim(Extent range)
{
    changed = true;
    return serve(VBASIM_MEDIA_TRIM, range);
}

Task<>
LoadedMedia::flush(Extent range)
{
    return serve(VBASIM_MEDIA_FLUSH, range);
}

Task<>
LoadedMedia::serve(vbasim_media_operation operation, Extent range)
{
    if (range.length == 0)
        co_return;
    const vbasim_media_request request{++lastId, operation, range.start,
                                       range.length};
    Signal finished(engine);
    underWay[request.id] = &finished;
    check(library->submit(engine.now(), &request));
    engine.schedule(*this, engine.now());
    co_await finished.wait();
}

// The library's periodic work waits for the next request, so an idle drive
// has no events.
void
LoadedMedia::fire()
{
    while (!underWay.empty()) {
        vbasim_media_progress progress{};
        check(library->poll(engine.now(), &progress));
        if (progress.finished == 0) {
            if (progress.next <= engine.now() || progress.next == Never)
                engine.fail("the media library has lost a request");
            engine.schedule(*this, progress.next);
            return;
        }
        const auto request = underWay.extract(progress.finished);
        if (request.empty())
            engine.fail("the media library ended a request twice");
        request.mapped()->wakeAll();
    }
}

void
LoadedMedia::check(const char *error) const
{
    if (error != nullptr)
        engine.fail(error);
}

void
LoadedMedia::transferState(Archive &archive)
{
    if (changed && !archive.restoring())
        throw std::runtime_error(
            "a checkpoint cannot keep the mapping and the cache of SimpleSSD, "
            "or of other loaded media, once they have been written to; take "
            "it before the drive is mounted, or with the built-in media");
}

} // namespace vbasim
