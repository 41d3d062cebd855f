// SPDX-License-Identifier: BSD-3-Clause

#include "ssd_channels/moneta/permission_table.hh"

namespace vbasim::moneta
{
namespace
{

/// No red-black tree that fits a table is as deep as this.
constexpr unsigned MostNodes = 64;

} // namespace

PermissionTable::Verdict
PermissionTable::lookUp(std::uint32_t channel, Extent<DriveAddr> range,
                        bool write) const
{
    const std::uint64_t first = range.start.raw() / VBA_MONETA_BLOCK;
    const std::uint64_t last = (range.end() - 1).raw() / VBA_MONETA_BLOCK;
    Verdict verdict;
    std::uint32_t index = roots[channel];
    while (index != 0 && index < entries.size() && verdict.nodes < MostNodes) {
        const vba_moneta_entry &node = entries[index];
        ++verdict.nodes;
        if (first >= node.first && first <= node.last) {
            verdict.allowed =
                last <= node.last &&
                (!write || (node.flags & VBA_MONETA_WRITABLE) != 0);
            break;
        }
        index = first < node.first ? node.left : node.right;
    }
    return verdict;
}

bool
PermissionTable::setEntry(std::uint32_t index, const vba_moneta_entry &entry)
{
    if (index == 0 || index >= entries.size())
        return false;
    entries[index] = entry;
    return true;
}

bool
PermissionTable::setRoot(std::uint32_t channel, std::uint32_t index)
{
    if (channel >= roots.size())
        return false;
    roots[channel] = index;
    return true;
}

vba_moneta_entry
PermissionTable::entry(std::uint64_t index) const
{
    return entries[index < entries.size() ? index : 0];
}

std::uint32_t
PermissionTable::root(std::uint64_t channel) const
{
    return channel < roots.size() ? roots[channel] : 0;
}

void
PermissionTable::transferState(Archive &archive)
{
    archive.sequence(entries);
    archive.sequence(roots);
}

} // namespace vbasim::moneta
