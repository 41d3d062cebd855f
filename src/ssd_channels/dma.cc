// SPDX-License-Identifier: BSD-3-Clause

#include "ssd_channels/dma.hh"

#include <algorithm>

namespace vbasim
{

namespace
{

/// What a range on the link means if its request carries a PASID.
Extent<VirtAddr>
asVirtual(Extent<BusAddr> range)
{
    return {VirtAddr(range.start.raw()), range.length};
}

/// What an address on the link means if its request carries no PASID.
PhysAddr
asPhysical(BusAddr address)
{
    return PhysAddr(address.raw());
}

} // namespace

Extents<BusAddr>
segmentsOf(Extent<PhysAddr> range)
{
    return cutAt<BusAddr>({{onBus(range.start), range.length}}, PageSize);
}

Task<bool>
Dma::read(Origin origin, BusAddr named, Bytes data)
{
    const Account account = origin.account;
    if (origin.domain && ats.hasCache()) {
        const Translation page = co_await ats.buffer(
            *origin.domain, account, asVirtual({named, data.size()}), false);
        if (!page.ok())
            co_return false;
        named = onBus(page.memory.front().start);
        origin = origin.physical();
    }
    co_await link.toHost.requestRead(data.size(), account);

    bool allowed = false;
    PhysAddr address;
    if (origin.domain) {
        const Translation page = co_await ats.readInTransit(
            *origin.domain, account, asVirtual({named, data.size()}));
        allowed = page.ok();
        if (allowed)
            address = page.memory.front().start;
    } else {
        address = asPhysical(named);
        allowed = memory.isRam(address, data.size());
    }
    if (!allowed) {
        co_await link.toDevice.carry(0, account);
        co_return false;
    }

    const std::size_t packet = std::min(data.size(), link.config.maxPayload);
    Memory::Access head = memory.read(address, data.first(packet));
    Memory::Access rest = memory.read(address + packet, data.subspan(packet));
    co_await head;
    const PcieChannel::Transit transit =
        link.toDevice.send(data.size(), account);
    co_await rest;
    // If the memory is slower than the wire, the last packet waits for it.
    const Time lastPacket = engine.now() + link.toDevice.wireTime(packet) +
                            link.config.roundTrip / 2;
    co_await Until(engine, std::max(transit.lastArrival, lastPacket));
    co_return true;
}

Scratch<Task<bool>>
Dma::startReads(Origin origin, const Extents<BusAddr> &segments, Bytes data)
{
    Scratch<Task<bool>> reads;
    for (const Extent<BusAddr> &segment : segments) {
        reads.push_back(
            read(origin, segment.start, data.first(segment.length)));
        data = data.subspan(segment.length);
    }
    return reads;
}

Task<std::optional<Extents<PhysAddr>>>
Dma::resolve(Origin origin, Extents<BusAddr> buffer)
{
    Extents<BusAddr> runs;
    for (const Extent<BusAddr> &segment : buffer)
        appendCoalesced(runs, segment);

    bool allowed = true;
    Extents<PhysAddr> physical;
    if (origin.domain) {
        Scratch<Task<Translation>> replies;
        replies.reserve(runs.size());
        for (const Extent<BusAddr> &run : runs)
            replies.push_back(ats.buffer(*origin.domain, origin.account,
                                         asVirtual(run), true));
        for (const Task<Translation> &reply : replies) {
            const Translation run = co_await reply;
            allowed = allowed && run.ok();
            physical.insert(physical.end(), run.memory.begin(),
                            run.memory.end());
        }
    } else {
        for (const Extent<BusAddr> &segment : buffer)
            allowed = allowed &&
                      memory.isRam(asPhysical(segment.start), segment.length);
        for (const Extent<BusAddr> &run : runs)
            physical.push_back({asPhysical(run.start), run.length});
    }
    if (!allowed)
        co_return std::nullopt;
    co_return cutAt(physical, PageSize);
}

Dma::Posted
Dma::write(Account account, PhysAddr address, ConstBytes data)
{
    const PcieChannel::Transit transit =
        link.toHost.send(data.size(), account);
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
