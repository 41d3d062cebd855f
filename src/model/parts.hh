// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

#include "model/config.hh"

namespace vbasim
{

/// The parts of one kind, among which a parameter chooses (docs/parts.md).
/// `Interface` is their base class, and declares two things:
///
///   struct Context;   what the constructor of every such part takes
///   static std::unique_ptr<Interface> load(path, context);
///                     a part whose code is in the shared library at `path`
template <class Interface>
class Parts
{
  public:
    using Context = typename Interface::Context;
    using Factory = std::unique_ptr<Interface> (*)(const Context &);

    /// Makes the part that the parameter `key` chooses. Throws
    /// std::invalid_argument for an unknown name, and std::runtime_error for
    /// an unusable library.
    static std::unique_ptr<Interface>
    make(const char *key, const PartChoice &choice, const Context &context)
    {
        if (choice.starts_with('/'))
            return Interface::load(choice, context);
        if (const auto found = builtIn().find(choice);
            found != builtIn().end())
            return found->second(context);
        std::string names;
        for (const auto &[name, factory] : builtIn())
            names += name + ", ";
        throw std::invalid_argument(std::string(key) + ": '" + choice +
                                    "' is not one of " + names +
                                    "or the absolute path of a library");
    }

    /// By name. It is filled before main() begins, and then stays as it is.
    static std::map<std::string, Factory> &builtIn()
    {
        static std::map<std::string, Factory> factories;
        return factories;
    }
};

/// A part's file adds the part to its kind by defining one of these:
///
///   const BuiltIn<ReplacementPolicy, Lru> Registered(__FILE__);
///
/// The part is named after the file, so vbasim_parameters can list the names
/// without compiling anything.
template <class Interface, class Part>
struct BuiltIn
{
    explicit BuiltIn(std::string_view file)
    {
        file.remove_prefix(file.rfind('/') + 1);
        Parts<Interface>::builtIn().emplace(file.substr(0, file.rfind('.')),
                                            make);
    }

    static std::unique_ptr<Interface>
    make(const typename Interface::Context &context)
    {
        return std::make_unique<Part>(context);
    }
};

} // namespace vbasim
