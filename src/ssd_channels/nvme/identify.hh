// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include "model/config.hh"
#include "ssd_channels/transfers.hh"

// The data structures that admin commands return (NVMe 1.4, 5.14 and 5.15).

namespace vbasim::nvme
{

inline constexpr std::uint32_t Version = 0x00010400;

Scratch<std::byte> identifyController(const SsdConfig &config,
                                      std::uint16_t requesterId);
Scratch<std::byte> identifyNamespace(const SsdConfig &config);
Scratch<std::byte> activeNamespaces(std::uint32_t after);

/// Returns an empty page for a log that the controller does not keep.
Scratch<std::byte> logPage(std::uint8_t id, const Traffic &traffic);

} // namespace vbasim::nvme
