// SPDX-License-Identifier: BSD-3-Clause

#include "hosts/gem5/control.hh"

#include "base/output.hh"
#include "hosts/gem5/guarded.hh"
#include "hosts/gem5/iommu.hh"
#include "sim/sim_exit.hh"

namespace gem5
{
namespace
{

/// The causes that the standard library's Simulator knows, by enum vba_mark.
constexpr std::array<const char *, VBA_MARK_COUNT> Causes{
    "checkpoint",
    "switchcpu",
    "workbegin",
    "workend",
    "m5_exit instruction encountered",
    "m5_fail instruction encountered"};

void
leaveLoop(vba_mark mark, std::uint64_t argument)
{
    exitSimLoop(Causes.at(mark), static_cast<int>(argument));
}

} // namespace

VbaControl::VbaControl(const VbaControlParams &params)
    : VbaPciDevice(params),
      recorder(
          guarded(*this, [] { return vbasim::Recorder(simout.directory()); })),
      control(guarded(*this,
                      [&] {
                          return vbasim::ControlPort(params.iommu->engine,
                                                     recorder, params.job,
                                                     leaveLoop);
                      })),
      haltWatch(*params.system)
{
    adopt(control);
    recorder.watch(params.iommu->function());
    for (VbaPciDevice *drive : params.drives)
        recorder.watch(drive->function());
}

void
VbaControl::startup()
{
    VbaPciDevice::startup();
    haltWatch.start();
}

} // namespace gem5
