// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

#include "vbasim_parameters.h"

// The parameters of src/vbasim_parameters, in picoseconds and bytes.

namespace vbasim
{

/// The value of iommu.translation_latency that does not pin it.
inline constexpr std::uint64_t Modelled =
    std::numeric_limits<std::uint64_t>::max();

#define VBASIM_FIELD(group, field, key, param, initial, valid, range)         \
    std::uint64_t field = initial;

struct IommuConfig
{
    VBASIM_IOMMU_PARAMETERS(VBASIM_FIELD)
};

struct PcieConfig
{
    VBASIM_PCIE_PARAMETERS(VBASIM_FIELD)
};

struct SsdConfig
{
    VBASIM_SSD_PARAMETERS(VBASIM_FIELD)
};

struct MediaConfig
{
    VBASIM_MEDIA_PARAMETERS(VBASIM_FIELD)
};

struct MonetaConfig
{
    VBASIM_MONETA_PARAMETERS(VBASIM_FIELD)
};

struct MemoryConfig
{
    VBASIM_MEMORY_PARAMETERS(VBASIM_FIELD)
};

#undef VBASIM_FIELD

/// Paths for media that are loaded, and not built in.
struct MediaFiles
{
    std::string library; ///< empty for the built-in media
    std::string config;
    std::string occupied; ///< lists offsets and lengths that count as written
};

struct Config
{
    IommuConfig iommu;
    PcieConfig pcie;
    SsdConfig ssd;
    MediaConfig media;
    MonetaConfig moneta;
    MemoryConfig memory;
    MediaFiles mediaFiles;

    /// Throws std::invalid_argument, naming the key, if it is unknown or the
    /// value is out of range.
    void set(std::string_view key, std::uint64_t value);
};

} // namespace vbasim
