// SPDX-License-Identifier: BSD-3-Clause

#include "ssd_channels/transfers.hh"

namespace vbasim
{

Transfers::Transfers(Engine &engine, Dma &dma, Media &media, BlockStore &store,
                     Statistics &stats)
    : engine(engine), dma(dma), media(media), store(store),
      bytesRead(stats.add("ssd.bytes_read", Unit::Bytes,
                          "Data of reads that succeeded")),
      bytesWritten(stats.add("ssd.bytes_written", Unit::Bytes,
                             "Data of writes that succeeded")),
      bytesZeroed(stats.add("ssd.bytes_zeroed", Unit::Bytes,
                            "Bytes deallocated or written as zeros")),
      flushes(stats.add("ssd.flushes", Unit::Count, "Flush commands"))
{}

Transfers::Reading
Transfers::startRead(Work &work, const Extents &extents)
{
    Reading reading{cutAt(extents, media.pieceSize()), {}};
    Bytes unread = work.data;
    for (const Extent &piece : reading.pieces) {
        reading.accesses.push_back(
            readPiece(piece, unread.first(piece.length)));
        unread = unread.subspan(piece.length);
    }
    return reading;
}

Task<>
Transfers::readPiece(Extent piece, Bytes data)
{
    co_await media.read(piece);
    store.read(piece.start, data);
}

Task<>
Transfers::finishRead(Work &work, const Reading &reading,
                      const Extents &segments)
{
    std::size_t next = 0;
    std::uint64_t available = 0;
    std::uint64_t posted = 0;
    Time sent = 0;
    for (std::size_t i = 0; i < reading.pieces.size(); ++i) {
        co_await reading.accesses[i];
        available += reading.pieces[i].length;
        for (; next < segments.size() &&
               posted + segments[next].length <= available;
             ++next) {
            const Extent &segment = segments[next];
            Dma::Posted write = dma.write(
                segment.start,
                std::span(work.data).subspan(posted, segment.length));
            work.posted.push_back(std::move(write.landed));
            posted += segment.length;
            sent = write.sent;
        }
    }
    work.clock.charge(Stage::Media);
    co_await Until(engine, sent);
    work.clock.charge(Stage::Transfer);
    work.moved = posted;
    bytesRead += posted;
    reads += posted > 0 ? 1 : 0;
}

Task<bool>
Transfers::finishWrite(Work &work, const Extents &extents,
                       const Extents &segments,
                       const Scratch<Task<bool>> &fetches)
{
    const Extents pieces = cutAt(extents, media.pieceSize());
    Scratch<Task<>> accesses;
    std::uint64_t available = 0;
    bool whole = true;
    for (std::size_t i = 0; i < fetches.size(); ++i) {
        const bool fetched = co_await fetches[i];
        whole = whole && fetched;
        available += segments[i].length;
        while (whole && accesses.size() < pieces.size() &&
               pieces[accesses.size()].length <= available) {
            available -= pieces[accesses.size()].length;
            accesses.push_back(media.write(pieces[accesses.size()]));
        }
    }
    work.clock.charge(Stage::Transfer);
    for (const Task<> &access : accesses)
        co_await access;
    work.clock.charge(Stage::Media);
    if (!whole || accesses.size() < pieces.size())
        co_return false;

    ConstBytes unwritten = work.data;
    for (const Extent &extent : extents) {
        store.write(extent.start, unwritten.first(extent.length));
        unwritten = unwritten.subspan(extent.length);
        work.moved += extent.length;
    }
    bytesWritten += work.moved;
    ++writes;
    co_return true;
}

Task<>
Transfers::zero(Work &work, Extents extents)
{
    for (const Extent &extent : extents) {
        co_await media.trim(extent);
        store.zero(extent.start, extent.length);
        bytesZeroed += extent.length;
    }
    work.clock.charge(Stage::Media);
}

Task<>
Transfers::flush(Work &work, std::uint64_t capacity)
{
    ++flushes;
    return writeThrough(work, {{0, capacity}});
}

Task<>
Transfers::writeThrough(Work &work, Extents extents)
{
    for (const Extent &extent : extents)
        co_await media.flush(extent);
    work.clock.charge(Stage::Media);
}

} // namespace vbasim
