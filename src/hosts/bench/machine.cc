// SPDX-License-Identifier: BSD-3-Clause

#include "hosts/bench/machine.hh"

#include <algorithm>
#include <cstring>
#include <utility>

namespace vbasim::bench
{

bool
Clock::step()
{
    if (timer == Never)
        return false;
    time = std::exchange(timer, Never);
    engine.expire();
    return true;
}

void
Clock::runUntil(Time when)
{
    while (timer <= when && step()) {
    }
    time = std::max(time, when);
}

void
Ram::peek(PhysAddr address, void *data, std::size_t size)
{
    for (std::size_t done = 0, part = 0; done < size;
         done += part, address += part) {
        part = std::min(size - done, toBoundary(address, PageSize));
        std::memcpy(static_cast<std::byte *>(data) + done,
                    &pages[address / PageSize][address % PageSize], part);
    }
}

void
Ram::poke(PhysAddr address, const void *data, std::size_t size)
{
    for (std::size_t done = 0, part = 0; done < size;
         done += part, address += part) {
        part = std::min(size - done, toBoundary(address, PageSize));
        std::memcpy(&pages[address / PageSize][address % PageSize],
                    static_cast<const std::byte *>(data) + done, part);
        if (const auto found = watched.find(address / PageSize);
            found != watched.end())
            found->second.wakeAll();
    }
}

PhysAddr
Ram::allocate(std::uint64_t bytes)
{
    return std::exchange(nextFree,
                         nextFree + divideUp(bytes, PageSize) * PageSize);
}

Machine::Machine(const Config &config, const std::string &image)
    : config(config), ram(clock.engine, config.memory),
      iommu(clock.engine, ram, config.iommu),
      ssd(Ssd::make({clock.engine, ram, *this, iommu, RequesterId}, config,
                    image))
{}

} // namespace vbasim::bench
