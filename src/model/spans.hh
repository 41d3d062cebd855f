// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <ostream>

#include "model/units.hh"

namespace vbasim
{

/// The timeline of each command and translation, for a trace. It writes lines
/// of tab-separated fields, with times in picoseconds:
///
///   ID  BEGIN  END  NAME  [KEY  NUMBER]...
///
/// The line with keys is the whole activity, and the others of its ID its
/// steps.
class Spans
{
  public:
    using Id = std::uint64_t;
    using Details =
        std::initializer_list<std::pair<const char *, std::uint64_t>>;

    /// Null stops the writing.
    void writeTo(std::ostream *stream) { out = stream; }

    bool writing() const { return out != nullptr; }

    Id newActivity() { return ++last; }

    void add(Id id, Time begin, Time end, const char *name,
             Details details = {})
    {
        if (out == nullptr || (begin == end && details.size() == 0))
            return;
        *out << id << '\t' << begin << '\t' << end << '\t' << name;
        for (const auto &[key, value] : details)
            *out << '\t' << key << '\t' << value;
        *out << '\n';
    }

  private:
    std::ostream *out = nullptr;
    Id last = 0;
};

} // namespace vbasim
