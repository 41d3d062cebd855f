// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include "hosts/gem5/dma_memory.hh"
#include "hosts/gem5/msi_port.hh"
#include "hosts/gem5/pci_glue.hh"
#include "params/VbaSsd.hh"
#include "ssd_channels/ssd.hh"

namespace gem5
{

/// The NVMe drive, with its link and its media.
class VbaSsd : public VbaPciDevice
{
  public:
    explicit VbaSsd(const VbaSsdParams &params);

    Port &getPort(const std::string &name,
                  PortID index = InvalidPortID) override;
    void init() override;

    void saveImage(const std::string &path) const;

  private:
    VbaDmaMemory memory;
    VbaMsiPort interrupts;
    std::unique_ptr<vbasim::Ssd> ssd;
};

} // namespace gem5
