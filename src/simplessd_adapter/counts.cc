// SPDX-License-Identifier: BSD-3-Clause

#include "simplessd_adapter/counts.hh"

#include <algorithm>
#include <cmath>

namespace vbasim::simplessd
{
namespace
{

constexpr double PicojoulesPerMicrojoule = 1e6;

} // namespace

Counts::Counts(SimpleSSD::HIL::HIL &hil) : hil(hil)
{
    std::vector<SimpleSSD::Stats> theirs;
    hil.getStatList(theirs, "");
    SimpleSSD::getCPUStatList(theirs, "cpu");
    for (std::size_t i = 0; i < theirs.size(); ++i) {
        const auto &[name, description] = theirs[i];
        if (name.ends_with("power") || name.ends_with("wear_leveling") ||
            name.ends_with("time.active"))
            continue;
        Source source{"simplessd." + name, description, i};
        if (const auto time = name.find(".time."); time != std::string::npos) {
            const std::string count = name.substr(0, time) + ".count";
            source.weight =
                std::ranges::find(theirs, count, &SimpleSSD::Stats::name) -
                theirs.begin();
            source.name += "_ps";
            source.description = "SimpleSSD's " + name + " times ";
            source.description += count;
        } else if (name.starts_with("pal.energy")) {
            source.scale = PicojoulesPerMicrojoule;
            source.name += "_pj";
            source.description = "SimpleSSD's " + name + ", in picojoules";
        } else if (name.ends_with("energy")) {
            source.name += "_pj";
        } else if (name.ends_with("busy")) {
            source.name += "_ps";
        }
        sources.push_back(std::move(source));
    }
    for (const Source &source : sources)
        shown.push_back({source.name.c_str(), source.description.c_str()});
}

void
Counts::read(std::uint64_t *values) const
{
    std::vector<double> theirs;
    hil.getStatValues(theirs);
    SimpleSSD::getCPUStatValues(theirs);
    for (const Source &source : sources) {
        const double value = theirs.at(source.index) * source.scale *
                             (source.weight ? theirs.at(*source.weight) : 1);
        // A mean of nothing is not a number.
        *values++ = value > 0 ? std::llround(value) : 0;
    }
}

} // namespace vbasim::simplessd
