// SPDX-License-Identifier: BSD-3-Clause

#include "ssd_channels/namespaces.hh"

#include <stdexcept>

namespace vbasim
{

Namespaces::Namespaces(const Config &config)
{
    const std::uint64_t pages = config.ssd.capacity / PageSize;
    if (config.namespaces == 0 || config.namespaces > pages)
        throw std::invalid_argument("ssd.capacity cannot be divided into " +
                                    std::to_string(config.namespaces) +
                                    " namespaces");
    DriveAddr start;
    for (NamespaceId id = 1; id <= config.namespaces; ++id) {
        // The last one takes what the division leaves over.
        const std::uint64_t length =
            id < config.namespaces ? pages / config.namespaces * PageSize
                                   : DriveAddr(config.ssd.capacity) - start;
        list.push_back({id, {start, length}, config.ssd.blockSize});
        start += length;
    }
}

const Namespace *
Namespaces::holding(Extent<DriveAddr> range) const
{
    const auto found = std::ranges::find_if(
        list, [&](const Namespace &each) { return each.holds(range); });
    return found != list.end() ? &*found : nullptr;
}

} // namespace vbasim
