// SPDX-License-Identifier: BSD-3-Clause

#include "ssd_channels/dma.hh"

#include <algorithm>

namespace vbasim
{

Extents
cutAt(const Extents &extents, std::uint64_t granule)
{
    Extents pieces;
    for (Extent rest : extents) {
        while (rest.length > 0) {
            const std::uint64_t length =
                std::min(rest.length, toBoundary(rest.start, granule));
            pieces.push_back({rest.start, length});
            rest = {rest.start + length, rest.length - length};
        }
    }
    return pieces;
}

Task<bool>
Dma::read(AddressSpace space, std::uint64_t address, Bytes data)
{
    if (space && ats.hasCache()) {
        const Translation page =
            co_await ats.buffer(*space, {address, data.size()}, false);
        if (!page.ok())
            co_return false;
        address = page.extents.front().start;
        space.reset();
    }
    co_await link.toHost.requestRead(data.size());
    bool allowed = false;
    if (space) {
        const Translation page =
            co_await ats.readInTransit(*space, {address, data.size()});
        allowed = page.ok();
        address = allowed ? page.extents.front().start : 0;
    } else {
        allowed = memory.isRam(address, data.size());
    }
    if (!allowed) {
        co_await link.toDevice.carry(0);
        co_return false;
    }

    const std::size_t packet = std::min(data.size(), link.config.maxPayload);
    Memory::Access head = memory.read(address, data.first(packet));
    Memory::Access rest = memory.read(address + packet, data.subspan(packet));
    co_await head;
    const PcieChannel::Transit transit = link.toDevice.send(data.size());
    co_await rest;
    // If the memory is slower than the wire, the last packet waits for it.
    const Time lastPacket = engine.now() + link.toDevice.wireTime(packet) +
                            link.config.roundTrip / 2;
    co_await Until(engine, std::max(transit.lastArrival, lastPacket));
    co_return true;
}

Scratch<Task<bool>>
Dma::startReads(AddressSpace space, const Extents &segments, Bytes data)
{
    Scratch<Task<bool>> reads;
    for (const Extent &segment : segments) {
        reads.push_back(
            read(space, segment.start, data.first(segment.length)));
        data = data.subspan(segment.length);
    }
    return reads;
}

Task<std::optional<Extents>>
Dma::resolve(AddressSpace space, Extents buffer)
{
    Extents runs;
    for (const Extent &segment : buffer)
        appendCoalesced(runs, segment);

    bool allowed = true;
    Extents physical;
    if (space) {
        Scratch<Task<Translation>> replies;
        replies.reserve(runs.size());
        for (const Extent &run : runs)
            replies.push_back(ats.buffer(*space, run, true));
        for (const Task<Translation> &reply : replies) {
            const Translation run = co_await reply;
            allowed = allowed && run.ok();
            physical.insert(physical.end(), run.extents.begin(),
                            run.extents.end());
        }
    } else {
        for (const Extent &segment : buffer)
            allowed = allowed && memory.isRam(segment.start, segment.length);
        physical = std::move(runs);
    }
    if (!allowed)
        co_return std::nullopt;
    co_return cutAt(physical, PageSize);
}

Dma::Posted
Dma::write(PhysAddr address, ConstBytes data)
{
    const PcieChannel::Transit transit = link.toHost.send(data.size());
    return {transit.sent, land(address, data, transit)};
}

Task<>
Dma::land(PhysAddr address, ConstBytes data, PcieChannel::Transit transit)
{
    const std::size_t leading =
        data.size() - std::min(data.size(), link.config.maxPayload);
    co_await Until(engine, transit.firstArrival);
    Memory::Access head = memory.write(address, data.first(leading));
    co_await Until(engine, transit.lastArrival);
    co_await memory.write(address + leading, data.subspan(leading));
    co_await head;
}

} // namespace vbasim
