// SPDX-License-Identifier: BSD-3-Clause

#include "hosts/gem5/exported_statistic.hh"

#include <algorithm>

namespace gem5
{

namespace
{

/// "iommu.walk_reads" becomes the IOMMU's "walk_reads", and in a drive,
/// "pcie.to_host.bytes" becomes "pcie_to_host_bytes".
std::string
nameOf(const vbasim::Statistic &statistic)
{
    std::string name = statistic.name;
    for (const std::string own : {"iommu.", "ssd."}) {
        if (name.compare(0, own.size(), own) == 0)
            name.erase(0, own.size());
    }
    std::replace(name.begin(), name.end(), '.', '_');
    return name;
}

const statistics::units::Base *
unitOf(const vbasim::Statistic &statistic)
{
    if (statistic.unit == vbasim::Unit::Bytes)
        return statistics::units::Byte::get();
    if (statistic.unit == vbasim::Unit::Picoseconds)
        return statistics::units::Tick::get();
    return statistics::units::Count::get();
}

} // namespace

VbaExportedStatistic::VbaExportedStatistic(statistics::Group &group,
                                           const vbasim::Statistics &all,
                                           const vbasim::Statistic &source)
    : all(all), source(source),
      total(&group, nameOf(source).c_str(), unitOf(source),
            source.description.c_str())
{
    total.functor([this] { return this->source.total() - atReset; });
    for (const auto &[label, word] : vbasim::LabelNames) {
        auto vector = std::make_unique<statistics::Vector>(
            &group, (nameOf(source) + "_by_" + word).c_str(), unitOf(source),
            source.description.c_str());
        // gem5 would print a vector of one without its index.
        vector->init(std::max(all.accounts.limitOf(label), 2U))
            .flags(statistics::nozero);
        shares.push_back({label, std::move(vector)});
    }
}

void
VbaExportedStatistic::update()
{
    for (Shares &each : shares) {
        for (const auto &[value, count] : all.split(source, each.label))
            (*each.vector)[value] = count - each.atReset[value];
    }
}

void
VbaExportedStatistic::reset()
{
    atReset = source.total();
    for (Shares &each : shares)
        each.atReset = all.split(source, each.label);
}

} // namespace gem5
