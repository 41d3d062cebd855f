// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <functional>

#include "hosts/common/recorder.hh"

namespace vbasim
{

/// The PCI function of guest/abi/control.h. It takes no simulated time.
class ControlPort final : public PciFunction
{
  public:
    using MarkHandler =
        std::function<void(vba_mark mark, std::uint64_t argument)>;

    /// Without a job file the guest can boot, and no more.
    ControlPort(Engine &engine, Recorder &recorder, const std::string &jobPath,
                MarkHandler onMark);

  private:
    std::uint64_t readRegister(std::uint64_t offset, unsigned size) override;
    void writeRegister(std::uint64_t offset, unsigned size,
                       std::uint64_t value) override;
    void transferState(Archive &archive) override;

    Recorder &recorder;
    std::ifstream job;
    std::uint64_t jobOffset = 0;
    MarkHandler onMark;
};

} // namespace vbasim
