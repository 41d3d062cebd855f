// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <stdexcept>
#include <string>

namespace vbasim
{

/// A private copy of a shared library that holds a part. Each copy has its own
/// globals. The library needs no symbol of the simulator's, so one build of it
/// works on every host. Failures throw std::runtime_error.
class PartLibrary
{
  public:
    /// `kind` is a word for messages, such as "media".
    PartLibrary(std::string kind, std::string path);

    /// Returns the table of functions that the exported function `entry`
    /// gives. The table's `version` must be from 1 to `newest`.
    template <class Calls>
    const Calls &calls(const char *entry, std::uint32_t newest) const
    {
        const Calls *const table =
            reinterpret_cast<const Calls *(*)()>(symbol(entry))();
        requireVersion(table != nullptr ? table->version : 0, newest);
        return *table;
    }

    /// An error whose message names the library.
    std::runtime_error error(const std::string &cause) const;

    /// Tells this library from others, wherever its file lies.
    std::size_t digest() const { return contentsHash; }

  private:
    void *symbol(const char *name) const;
    void requireVersion(std::uint32_t version, std::uint32_t newest) const;

    std::string kind;
    std::string path;
    std::size_t contentsHash = 0;
    std::unique_ptr<FILE, int (*)(FILE *)> copy;
    std::unique_ptr<void, int (*)(void *)> handle;
};

} // namespace vbasim
