// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <string>

#include <sim/config_reader.hh>

namespace vbasim::simplessd
{

/// Reads a .cfg. Throws std::runtime_error for what SimpleSSD would misread,
/// crash on, or simulate differently each time.
void readSettings(const std::string &path, SimpleSSD::ConfigReader &settings);

} // namespace vbasim::simplessd
