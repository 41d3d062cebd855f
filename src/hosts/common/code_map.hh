// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <cstdint>
#include <map>
#include <string_view>
#include <unordered_map>

namespace vbasim
{

/// Whose a piece of the guest's code is. The numbers are those of
/// analysis/vbasim/_machine/guest/code_map.py.
enum class Code : std::uint8_t
{
    Program,
    Shim,
    SystemCall,
    FileSystem,
    BlockLayer,
    Driver,
    Interrupt,
    /// The C library works for whichever of the first two ran last.
    UserHelper,
    /// Locks, allocators and the like work for whichever layer ran last.
    KernelHelper,
};

/// The values of Code below this are layers.
inline constexpr std::size_t LayerCount = 7;

/// Tells the layer of an instruction, with no help from the guest. The kernel
/// lies at known addresses. A library may lie anywhere, so its pages are known
/// by what they hold.
class CodeMap
{
  public:
    static constexpr std::size_t PageBytes = 4096;

    /// Takes the payload of VBA_JOB_CODE.
    void load(std::string_view pairs);

    bool empty() const { return kernel.empty(); }

    static bool isKernel(std::uint64_t address) { return address >> 63 != 0; }

    Code ofKernel(std::uint64_t address) const;
    Code ofUserPage(const void *page) const;

  private:
    std::map<std::uint64_t, Code> kernel; ///< by the first address of a range
    std::unordered_map<std::uint64_t, Code> pages; ///< by fingerprint
};

} // namespace vbasim
