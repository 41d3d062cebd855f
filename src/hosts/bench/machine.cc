// SPDX-License-Identifier: BSD-3-Clause

#include "hosts/bench/machine.hh"

#include <algorithm>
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

Machine::Machine(const Config &config, const std::string &image)
    : config(config), ram(clock.engine, config.memory),
      iommu(clock.engine, ram, config.iommu),
      ssd(Ssd::make({clock.engine, ram, *this, iommu, RequesterId}, config,
                    image))
{}

} // namespace vbasim::bench
