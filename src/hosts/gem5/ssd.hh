// SPDX-License-Identifier: BSD-3-Clause
#pragma once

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

    /// Leaves the simulation loop once this process's drive has fetched that
    /// many I/O commands. The exit code is how many are under way.
    void exitAtCommand(std::uint64_t count);

  private:
    void countCommands();

    VbaMsiPort interrupts;
    std::unique_ptr<vbasim::Ssd> ssd;
    std::uint64_t awaited = 0;
    EventFunctionWrapper counter{[this] { countCommands(); }, name()};
};

} // namespace gem5
