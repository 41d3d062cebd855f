// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include "dev/x86/intdev.hh"
#include "model/host.hh"
#include "sim/system.hh"

namespace gem5
{

/// Delivers message-signalled interrupts to the local APICs, which nothing
/// else in gem5's x86 platform does.
class VbaMsiPort final : public vbasim::InterruptPort
{
  public:
    VbaMsiPort(SimObject &owner, System &system)
        : port(owner.name() + ".msi", &owner, &owner, 0), system(system)
    {}

    void deliver(std::uint64_t address, std::uint32_t data) override;

    X86ISA::IntRequestPort<SimObject> port;

  private:
    System &system;
};

} // namespace gem5
