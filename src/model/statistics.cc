// SPDX-License-Identifier: BSD-3-Clause

#include "model/statistics.hh"

#include <numeric>
#include <stdexcept>

namespace vbasim
{

Counter
LabelledCounter::total() const
{
    return std::accumulate(shares.begin(), shares.end(), Counter{0});
}

Counter &
LabelledCounter::extendTo(std::size_t index)
{
    used = index + 1;
    shares.resize(used);
    return shares[index];
}

Counter &
Statistics::add(std::string name, Unit unit, std::string description)
{
    entries.push_back({std::move(name), unit, std::move(description)});
    return entries.back().own;
}

LabelledCounter &
Statistics::addLabelled(std::string name, Unit unit, std::string description)
{
    add(std::move(name), unit, std::move(description));
    return entries.back().shares;
}

void
Statistics::refresh() const
{
    for (const auto &refresher : refreshers)
        refresher();
}

const std::deque<Statistic> &
Statistics::all() const
{
    refresh();
    return entries;
}

const Statistic &
Statistics::named(const std::string &name) const
{
    for (const Statistic &each : all()) {
        if (each.name == name)
            return each;
    }
    throw std::out_of_range("no statistic is named " + name);
}

std::map<std::uint32_t, Counter>
Statistics::split(const Statistic &statistic, Label label) const
{
    std::map<std::uint32_t, Counter> counts;
    const auto include = [&](Account account, Counter count) {
        if (const auto value = accounts.valueOf(account, label);
            value && count != 0)
            counts[*value] += count;
    };
    include(owner, statistic.own);
    const std::vector<Counter> &shares = statistic.shares.all();
    for (std::size_t i = 0; i < shares.size(); ++i)
        include(static_cast<Account>(i), shares[i]);
    return counts;
}

} // namespace vbasim
