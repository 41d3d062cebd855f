// SPDX-License-Identifier: BSD-3-Clause

#include "model/archive.hh"

#include <istream>
#include <ostream>
#include <stdexcept>
#include <string>

namespace vbasim
{

void
Archive::fixed(const char *name, std::uint64_t value)
{
    const std::uint64_t saved = count(value);
    if (saved != value) {
        throw std::runtime_error(
            std::string(name) + " is " + std::to_string(value) +
            ", but the checkpoint was taken with " + std::to_string(saved));
    }
}

void
Archive::text(std::string &value)
{
    value.resize(count(value.size()));
    bytes(value.data(), value.size());
}

void
Archive::bytes(void *data, std::size_t size)
{
    auto *const text = static_cast<char *>(data);
    const auto length = static_cast<std::streamsize>(size);
    if (in != nullptr && !in->read(text, length))
        throw std::runtime_error("the checkpoint is missing or cut short");
    if (out != nullptr && !out->write(text, length))
        throw std::runtime_error("the checkpoint could not be written");
}

} // namespace vbasim
