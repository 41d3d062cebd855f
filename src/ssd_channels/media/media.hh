// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <memory>

#include "iommu_vba/translation.hh"
#include "model/archive.hh"
#include "model/config.hh"
#include "model/statistics.hh"
#include "model/task.hh"

namespace vbasim
{

/// The timing of a drive's storage. The bytes are in a BlockStore. Extents
/// are in bytes, and any number of operations may be under way at once.
class Media
{
  public:
    /// Loaded media give `config` their capacity, block size and write cache.
    static std::unique_ptr<Media> make(Engine &engine, Config &config,
                                       Statistics &stats);

    virtual ~Media() = default;

    /// No read or write crosses a multiple of this. The controller moves each
    /// piece across the link as soon as it can, while others are in the media.
    virtual std::uint64_t pieceSize() const = 0;

    virtual Task<> read(Extent piece) = 0;
    virtual Task<> write(Extent piece) = 0;

    /// Marks a range, of any size, as holding zeros.
    virtual Task<> trim(Extent range) = 0;

    /// Makes the writes to a range, of any size, safe.
    virtual Task<> flush(Extent range) = 0;

    /// Has a range count as written before the run began.
    virtual void occupy(Extent) {}

    /// Throws std::runtime_error if a checkpoint would lose something.
    virtual void transferState(Archive &) {}
};

/// The statistics of all media. Loaded ones count their waits themselves.
struct MediaCounters
{
    explicit MediaCounters(Statistics &stats);

    Counter &reads;
    Counter &writes;
    Counter &unitWait;
    Counter &busWait;
};

} // namespace vbasim
