// SPDX-License-Identifier: BSD-3-Clause

#include "ssd_channels/media/block_store.hh"

#include <algorithm>
#include <stdexcept>
#include <string_view>

#include <boost/container_hash/hash.hpp>

namespace vbasim
{
namespace
{

constexpr std::array<std::byte, PageSize> Zeros{};

} // namespace

BlockStore::BlockStore(const std::string &imagePath, std::uint64_t capacity)
{
    if (imagePath.empty())
        return;
    const ImageFile &file = image.emplace(imagePath, ImageFile::Mode::Read);
    Page first;
    file.read(0, first); // A directory fails here, not in the middle of a run.
    if (file.size() > capacity) {
        throw std::runtime_error("disk image " + imagePath +
                                 " is larger than ssd.capacity (" +
                                 std::to_string(capacity) + " bytes)");
    }
}

void
BlockStore::read(DriveAddr start, Bytes data) const
{
    std::uint64_t offset = start.raw();
    while (!data.empty()) {
        const Bytes part =
            data.first(std::min(data.size(), toBoundary(offset, PageSize)));
        const std::uint64_t page = offset / PageSize;
        if (const auto found = written.find(page); found != written.end())
            std::copy_n(found->second.begin() + offset % PageSize, part.size(),
                        part.begin());
        else if (image && !boost::icl::contains(zeroed, page))
            image->read(offset, part);
        else
            std::ranges::fill(part, std::byte{0});
        offset += part.size();
        data = data.subspan(part.size());
    }
}

void
BlockStore::write(DriveAddr start, ConstBytes data)
{
    std::uint64_t offset = start.raw();
    while (!data.empty()) {
        const ConstBytes part =
            data.first(std::min(data.size(), toBoundary(offset, PageSize)));
        const std::uint64_t page = offset / PageSize;
        Page contents;
        if (part.size() < PageSize)
            read(DriveAddr(page * PageSize), contents);
        std::ranges::copy(part, contents.begin() + offset % PageSize);
        if (contents == Zeros)
            zeroPages(page, page + 1);
        else
            written[page] = contents;
        offset += part.size();
        data = data.subspan(part.size());
    }
}

void
BlockStore::zero(DriveAddr start, std::uint64_t length)
{
    const std::uint64_t offset = start.raw();
    const std::uint64_t head =
        std::min(length, toBoundary(offset, PageSize) % PageSize);
    const std::uint64_t tail = (length - head) % PageSize;
    write(start, std::span(Zeros).first(head));
    zeroPages((offset + head) / PageSize, (offset + length - tail) / PageSize);
    write(start + length - tail, std::span(Zeros).first(tail));
}

void
BlockStore::zeroPages(std::uint64_t first, std::uint64_t end)
{
    written.erase(written.lower_bound(first), written.lower_bound(end));
    zeroed.add(PageSet::interval_type::right_open(first, end));
}

void
BlockStore::save(const std::string &path) const
{
    ImageFile copy(path, ImageFile::Mode::Create);
    const auto copyPage = [&](std::uint64_t page) {
        Page contents;
        read(DriveAddr(page * PageSize), contents);
        if (contents != Zeros)
            copy.write(page * PageSize, contents);
    };
    if (image) {
        copy.resize(image->size());
        image->forEachDataPage(copyPage);
    }
    for (const auto &[page, contents] : written)
        copyPage(page);
}

std::vector<Extent<DriveAddr>>
BlockStore::changes() const
{
    std::vector<Extent<DriveAddr>> ranges;
    for (const auto &range : zeroed)
        ranges.push_back({DriveAddr(range.lower() * PageSize),
                          boost::icl::length(range) * PageSize});
    for (const auto &[page, contents] : written)
        ranges.push_back({DriveAddr(page * PageSize), PageSize});
    return ranges;
}

// It is the same whether or not the image's zeros are holes.
std::uint64_t
BlockStore::imageDigest() const
{
    std::size_t digest = 0;
    if (!image)
        return digest;
    image->forEachDataPage([&](std::uint64_t page) {
        Page contents;
        image->read(page * PageSize, contents);
        if (contents == Zeros)
            return;
        boost::hash_combine(digest, page);
        boost::hash_combine(
            digest,
            std::hash<std::string_view>()(
                {reinterpret_cast<char *>(contents.data()), PageSize}));
    });
    return digest;
}

void
BlockStore::transferState(Archive &archive)
{
    std::vector<std::array<std::uint64_t, 2>> ranges;
    for (const auto &range : zeroed)
        ranges.push_back({range.lower(), range.upper()});
    std::vector<std::uint64_t> pages;
    for (const auto &[page, contents] : written)
        pages.push_back(page);

    archive.sequence(ranges);
    archive.sequence(pages);
    if (!ranges.empty() || !pages.empty()) {
        const std::uint64_t digest = imageDigest();
        if (archive.count(digest) != digest)
            throw std::runtime_error("the checkpoint holds changes to another "
                                     "disk image than this one");
    }
    if (archive.restoring()) {
        for (const auto &[first, end] : ranges)
            zeroPages(first, end);
    }
    for (const std::uint64_t page : pages)
        archive(written[page]);
}

} // namespace vbasim
