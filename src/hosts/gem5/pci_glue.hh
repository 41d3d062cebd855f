// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <deque>

#include "dev/pci/device.hh"
#include "hosts/gem5/exported_statistic.hh"
#include "model/pci_function.hh"
#include "params/VbaPciDevice.hh"

namespace gem5
{

/// Presents one of the library's PCI functions as a gem5 device: its
/// registers, configuration space, statistics and checkpoints. All that
/// depends on gem5's PCI interface is here.
class VbaPciDevice : public PciDevice
{
  public:
    explicit VbaPciDevice(const VbaPciDeviceParams &params);

    vbasim::PciFunction &function() const { return *model; }

    Tick read(PacketPtr packet) override;
    Tick write(PacketPtr packet) override;
    Tick readConfig(PacketPtr packet) override;
    Tick writeConfig(PacketPtr packet) override;

    void regStats() override;
    void preDumpStats() override;
    void resetStats() override;
    void serialize(CheckpointOut &checkpoint) const override;
    void unserialize(CheckpointIn &checkpoint) override;

  protected:
    /// To be called once, from the constructor.
    void adopt(vbasim::PciFunction &function);

    std::uint16_t requesterId() const;

  private:
    std::string stateFile() const;

    vbasim::PciFunction *model = nullptr;
    std::deque<VbaExportedStatistic> exported;
};

} // namespace gem5
