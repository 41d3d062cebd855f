// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <memory>

#include "iommu_vba/translation.hh"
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
    static std::unique_ptr<Media>
    make(Engine &engine, const MediaConfig &config, Statistics &stats);

    virtual ~Media() = default;

    /// No read or write crosses a multiple of this. The controller moves each
    /// piece across the link as soon as it can, while others are in the media.
    virtual std::uint64_t pieceSize() const = 0;

    virtual Task<> read(Extent piece) = 0;
    virtual Task<> write(Extent piece) = 0;

    /// Marks a range, of any size, as holding zeros.
    virtual Task<> trim(Extent range) = 0;

    virtual Task<> flush() = 0;
};

/// The statistics of the built-in media.
struct MediaCounters
{
    explicit MediaCounters(Statistics &stats);

    Counter &reads;
    Counter &writes;
    Counter &unitWait;
    Counter &busWait;
};

} // namespace vbasim
