// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include "guest/abi/nvme.h"
#include "ssd_channels/dma.hh"
#include "ssd_channels/stage_clock.hh"

namespace vbasim::nvme
{

using Status = vba_nvme_status;

/// A command that the controller is working on.
struct Command
{
    Command(const Engine &engine, Time rung, AddressSpace space)
        : space(space), clock(engine, rung)
    {}

    vba_nvme_command entry{};
    AddressSpace space; ///< of its queue
    StageClock clock;
    std::uint32_t result = 0;
    /// Its data, in the controller's memory.
    std::vector<std::byte> data;
    /// Data on its way to the host. The completion must not overtake it.
    std::vector<Task<>> posted;
};

} // namespace vbasim::nvme
