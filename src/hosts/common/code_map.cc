// SPDX-License-Identifier: BSD-3-Clause

#include "hosts/common/code_map.hh"

#include <array>
#include <cstring>
#include <stdexcept>

namespace vbasim
{

void
CodeMap::load(std::string_view pairs)
{
    constexpr std::uint64_t IsPage = 1 << 8;
    std::array<std::uint64_t, 2> pair{};
    for (; pairs.size() >= sizeof pair; pairs.remove_prefix(sizeof pair)) {
        std::memcpy(pair.data(), pairs.data(), sizeof pair);
        const auto [key, word] = pair;
        const auto code = static_cast<Code>(word % IsPage);
        if (code > Code::KernelHelper)
            throw std::runtime_error("the job's map of code is damaged");
        (word >= IsPage ? pages[key] : kernel[key]) = code;
    }
}

Code
CodeMap::ofKernel(std::uint64_t address) const
{
    const auto next = kernel.upper_bound(address);
    return next == kernel.begin() ? Code::KernelHelper
                                  : std::prev(next)->second;
}

// A fingerprint is the sum of the page's words, times 1, 3, 5 and so on.
Code
CodeMap::ofUserPage(const void *page) const
{
    std::array<std::uint64_t, PageBytes / sizeof(std::uint64_t)> words{};
    std::memcpy(words.data(), page, PageBytes);
    std::uint64_t fingerprint = 0;
    for (std::size_t i = 0; i < words.size(); ++i)
        fingerprint += words[i] * (2 * i + 1);
    const auto found = pages.find(fingerprint);
    return found != pages.end() ? found->second : Code::Program;
}

} // namespace vbasim
