// SPDX-License-Identifier: BSD-3-Clause

#include "ssd_channels/namespaces.hh"

namespace vbasim
{

Namespaces::Namespaces(const SsdConfig &config)
{
    const std::uint64_t count =
        config.namespaces == Keyword ? 1 : config.namespaces;
    const std::uint64_t length = config.capacity / PageSize / count * PageSize;
    for (NamespaceId id = 1; id <= count; ++id)
        list.push_back(
            {id, {DriveAddr((id - 1) * length), length}, config.blockSize});
}

const Namespace *
Namespaces::holding(Extent<DriveAddr> range) const
{
    const auto found = std::ranges::find_if(
        list, [&](const Namespace &each) { return each.holds(range); });
    return found != list.end() ? &*found : nullptr;
}

} // namespace vbasim
