// SPDX-License-Identifier: BSD-3-Clause

#include "hosts/common/software_meter.hh"

#include <algorithm>

namespace vbasim
{
namespace
{

constexpr std::array<const char *, LayerCount> LayerNames{
    "program",     "shim",   "system_call", "file_system",
    "block_layer", "driver", "interrupt"};

/// A program need never read the clock. Past this, its time is given up.
constexpr std::size_t MostRemembered = 1 << 16;

} // namespace

SoftwareMeter::SoftwareMeter(Engine &engine, Statistics &stats)
    : engine(engine)
{
    for (std::size_t i = 0; i < LayerCount; ++i)
        totals[i] = &stats.addLabelled(
            std::string("software.") + LayerNames[i] + "_ps",
            Unit::Picoseconds,
            "Requests' time in this layer, with no command in the drive");
    engine.watcher = this;
}

void
SoftwareMeter::Core::restart()
{
    if (!stretches.empty())
        since = stretches.back().end;
    stretches.clear();
    commands.clear();
}

SoftwareMeter::Core &
SoftwareMeter::coreOf(unsigned number)
{
    if (number >= cores.size())
        cores.resize(number + 1);
    Core &core = cores[number];
    if (core.stretches.size() + core.commands.size() > MostRemembered)
        core.restart();
    return core;
}

void
SoftwareMeter::ran(unsigned number, Code code, Time until)
{
    Core &core = coreOf(number);
    if (code == Code::Program || code == Code::Shim)
        core.userLayer = code;
    if (code != Code::KernelHelper)
        core.layer = code == Code::UserHelper ? core.userLayer : code;

    if (core.stretches.empty() || core.stretches.back().layer != core.layer)
        core.stretches.push_back({core.layer, until});
    else
        core.stretches.back().end = until;
}

void
SoftwareMeter::commandEnded(unsigned number, Time begin, Time end,
                            Account account)
{
    Core &core = coreOf(number);
    if (begin < core.since)
        return;
    core.commands.emplace_back(begin, end);
    core.account = account;
}

void
SoftwareMeter::readClock(unsigned number)
{
    Core &core = coreOf(number);
    if (core.layer != Code::Program)
        return;
    if (!core.commands.empty()) {
        std::ranges::sort(core.commands);
        Time idleFrom = core.since;
        for (const auto &[begin, end] : core.commands) {
            charge(core, idleFrom, begin);
            idleFrom = std::max(idleFrom, end);
        }
        charge(core, idleFrom, Never);
    }
    core.restart();
}

void
SoftwareMeter::charge(const Core &core, Time begin, Time end)
{
    for (auto stretch = std::ranges::upper_bound(core.stretches, begin, {},
                                                 &Stretch::end);
         stretch != core.stretches.end() && begin < end; ++stretch) {
        const Time until = std::clamp(stretch->end, begin, end);
        (*totals[static_cast<std::size_t>(stretch->layer)])[core.account] +=
            until - begin;
        begin = until;
    }
}

} // namespace vbasim
