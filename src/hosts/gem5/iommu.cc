// SPDX-License-Identifier: BSD-3-Clause

#include "hosts/gem5/iommu.hh"

#include "base/trace.hh"
#include "debug/VbaAts.hh"
#include "debug/VbaCommand.hh"
#include "debug/VbaPermission.hh"
#include "debug/VbaWalk.hh"
#include "hosts/gem5/guarded.hh"

namespace gem5
{
namespace
{

vbasim::IommuConfig
configOf(const VbaIommuParams &params)
{
    vbasim::Config config;
#define VBASIM_SET(group, field, key, param, ...)                             \
    config.set(key, params.param);
    VBASIM_IOMMU_PARAMETERS(VBASIM_SET)
    return config.iommu;
}

} // namespace

VbaIommu::VbaIommu(const VbaIommuParams &params)
    : VbaPciDevice(params), engine(*this),
      timer([this] { engine.expire(); }, name()),
      iommu(engine, memory, guarded(*this, [&] { return configOf(params); }))
{
    adopt(iommu);
}

DrainState
VbaIommu::drain()
{
    return engine.idle() ? DrainState::Drained : DrainState::Draining;
}

void
VbaIommu::setTimer(vbasim::Time when)
{
    if (when != vbasim::Never)
        reschedule(timer, when, true);
    else if (timer.scheduled())
        deschedule(timer);
}

void
VbaIommu::fail(const char *cause) const
{
    fatal("%s", cause);
}

bool
VbaIommu::tracing(vbasim::Topic topic) const
{
    if (topic == vbasim::Topic::Walk)
        return debug::VbaWalk;
    if (topic == vbasim::Topic::Permission)
        return debug::VbaPermission;
    return topic == vbasim::Topic::Ats ? debug::VbaAts : debug::VbaCommand;
}

void
VbaIommu::trace(vbasim::Topic, const std::string &text)
{
    gem5::trace::getDebugLogger()->dprintf(curTick(), name(), "%s\n", text);
}

} // namespace gem5
