// SPDX-License-Identifier: BSD-3-Clause

#include "model/config.hh"

#include <stdexcept>
#include <string>

namespace vbasim
{

void
Config::set(std::string_view key, std::uint64_t value)
{
    struct Field
    {
        std::string_view key;
        std::uint64_t &storage;
        bool valid;
        const char *range;
    };

    const std::uint64_t v = value;
#define VBASIM_FIELD(group, field, key, param, initial, valid, range)         \
    Field{key, (group).field, valid, range},
    for (const Field &field : {VBASIM_PARAMETERS(VBASIM_FIELD)}) {
        if (field.key != key)
            continue;
        if (!field.valid) {
            throw std::invalid_argument(
                std::string(key) + ": " + std::to_string(value) +
                " is out of range (" + field.range + ")");
        }
        field.storage = value;
        return;
    }
#undef VBASIM_FIELD
    throw std::invalid_argument(std::string(key) + ": unknown parameter");
}

} // namespace vbasim
