// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include "ssd_channels/dma.hh"
#include "ssd_channels/media/block_store.hh"
#include "ssd_channels/media/media.hh"
#include "ssd_channels/stage_clock.hh"

namespace vbasim
{

/// What a command of either front end has while the drive works on it.
struct Work
{
    Work(Engine &engine, Time issued) : clock(engine, issued) {}

    StageClock clock;
    /// Its data, in the controller's memory.
    Scratch<std::byte> data;
    /// Data on its way to the host. The completion must not overtake it.
    Scratch<Task<>> posted;
    /// The bytes that it has read or written.
    std::uint64_t moved = 0;
};

/// The reads and writes that have succeeded since the simulator started.
struct Traffic
{
    std::uint64_t reads;
    std::uint64_t writes;
    std::uint64_t bytesRead;
    std::uint64_t bytesWritten;
};

/// Moves commands' data between the media and the host, with both at work at
/// once. `segments` are the parts of the host's buffer, each within a page.
class Transfers
{
  public:
    struct Reading
    {
        Extents pieces;
        Scratch<Task<>> accesses;
    };

    Transfers(Engine &engine, Dma &dma, Media &media, BlockStore &store,
              Statistics &stats);

    /// Has the media fill work.data.
    Reading startRead(Work &work, const Extents &extents);
    /// Posts each segment once the pieces under it are in.
    Task<> finishRead(Work &work, const Reading &reading,
                      const Extents &segments);

    /// Gives each piece to the media once the segments under it are in. If one
    /// is refused or missing, it stores nothing and returns false.
    Task<bool> finishWrite(Work &work, const Extents &extents,
                           const Extents &segments,
                           const Scratch<Task<bool>> &fetches);

    Task<> zero(Work &work, Extents extents);
    /// A Flush command, for a drive of that capacity.
    Task<> flush(Work &work, std::uint64_t capacity);
    /// Force Unit Access: makes what a command has just written safe.
    Task<> writeThrough(Work &work, Extents extents);

    Traffic traffic() const
    {
        return {reads, writes, bytesRead, bytesWritten};
    }

  private:
    Task<> readPiece(Extent piece, Bytes data);

    Engine &engine;
    Dma &dma;
    Media &media;
    BlockStore &store;

    std::uint64_t reads = 0;
    std::uint64_t writes = 0;
    Counter &bytesRead;
    Counter &bytesWritten;
    Counter &bytesZeroed;
    Counter &flushes;
};

} // namespace vbasim
