// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include "guest/abi/pattern.h"
#include "model/task.hh"

namespace vbasim::bench
{

/// A process that has the workload's file open, by one of the two designs.
class Client
{
  public:
    virtual ~Client() = default;

    /// Returns whether it succeeded.
    virtual Task<bool> transfer(std::uint64_t thread, struct access access,
                                std::uint64_t bytes) = 0;
    /// Gives up its rights, as closing the file does. It may then go on, as if
    /// it had opened the file again.
    virtual Task<> close() = 0;
};

} // namespace vbasim::bench
