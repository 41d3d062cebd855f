// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <exception>

#include "base/logging.hh"
#include "base/named.hh"

namespace gem5
{

/// Runs a call into the library, and reports its errors as gem5 does.
template <class Action>
auto
guarded(const Named &object, Action action)
{
    try {
        return action();
    } catch (const std::exception &error) {
        fatal("%s: %s", object.name(), error.what());
    }
}

} // namespace gem5
