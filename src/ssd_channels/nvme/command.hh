// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include "guest/abi/nvme.h"
#include "ssd_channels/transfers.hh"

namespace vbasim::nvme
{

using Status = vba_nvme_status;

/// A command that the controller is working on.
struct Command : Work
{
    Command(Engine &engine, Time rung, AddressSpace space, bool hasVba)
        : Work(engine, rung), space(space), hasVba(hasVba)
    {}

    vba_nvme_command entry{};
    AddressSpace space; ///< of its queue
    bool hasVba;
    std::uint32_t result = 0;
};

} // namespace vbasim::nvme
