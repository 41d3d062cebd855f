// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <array>
#include <map>
#include <optional>

#include <boost/icl/interval_set.hpp>

#include "model/archive.hh"
#include "model/extent.hh"
#include "ssd_channels/media/image_file.hh"

namespace vbasim
{

/// A drive's bytes: an optional image that is only read, under the changes
/// made since. Pages of zeros take no memory.
class BlockStore
{
  public:
    /// An empty path gives a blank drive.
    BlockStore(const std::string &imagePath, std::uint64_t capacity);

    void read(DriveAddr start, Bytes data) const;
    void write(DriveAddr start, ConstBytes data);
    void zero(DriveAddr start, std::uint64_t length);

    std::uint64_t pagesInMemory() const { return written.size(); }

    void save(const std::string &path) const;

    /// The bytes that differ from the image's, or may.
    std::vector<Extent<DriveAddr>> changes() const;

    /// Transfers the changes. It refuses to lay them over another image.
    void transferState(Archive &archive);

  private:
    using Page = std::array<std::byte, PageSize>;
    using PageSet = boost::icl::interval_set<std::uint64_t>;

    void zeroPages(std::uint64_t first, std::uint64_t end);
    std::uint64_t imageDigest() const;

    std::optional<ImageFile> image;
    std::map<std::uint64_t, Page> written;
    /// Pages whose contents in the image no longer count.
    PageSet zeroed;
};

} // namespace vbasim
