// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include "hosts/gem5/pci_glue.hh"
#include "iommu_vba/iommu.hh"
#include "params/VbaIommu.hh"

namespace gem5
{

/// The IOMMU. Its DMA port is the walker's. It also runs the engine that it
/// shares with the devices behind it, and so drains for all of them.
class VbaIommu : public VbaPciDevice, private vbasim::Host
{
  public:
    explicit VbaIommu(const VbaIommuParams &params);

    DrainState drain() override;

    vbasim::Engine engine;

    vbasim::Iommu &model() { return iommu; }

  private:
    vbasim::Time now() const override { return curTick(); }

    void setTimer(vbasim::Time when) override;
    void becameIdle() override { signalDrainDone(); }
    void fail(const char *cause) const override;
    bool tracing(vbasim::Topic topic) const override;
    void trace(vbasim::Topic topic, const std::string &text) override;

    EventFunctionWrapper timer;
    vbasim::Iommu iommu;
};

} // namespace gem5
