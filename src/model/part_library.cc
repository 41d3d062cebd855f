// SPDX-License-Identifier: BSD-3-Clause

#include "model/part_library.hh"

#include <dlfcn.h>
#include <sys/mman.h>

#include <fstream>
#include <sstream>

namespace vbasim
{

// dlopen() loads a file only once, so two users of one file would share its
// globals. Each user therefore loads a copy that lies in memory.
PartLibrary::PartLibrary(std::string kind, std::string path)
    : kind(std::move(kind)), path(std::move(path)),
      copy(fdopen(memfd_create("vbasim-part", MFD_CLOEXEC), "r"), fclose),
      handle(nullptr, dlclose)
{
    std::ostringstream contents;
    if (!(contents << std::ifstream(this->path, std::ios::binary).rdbuf()))
        throw error("it cannot be read, or is empty");
    contentsHash = std::hash<std::string_view>()(contents.view());
    const std::string name =
        copy ? "/proc/self/fd/" + std::to_string(fileno(copy.get())) : "";
    if (!(std::ofstream(name, std::ios::binary) << contents.view()).flush())
        throw error("there is no memory for a copy");

    // An earlier copy had this name too. If it is still loaded, dlopen() would
    // return that copy in place of this one.
    if (void *const earlier = dlopen(name.c_str(), RTLD_NOW | RTLD_NOLOAD)) {
        dlclose(earlier);
        throw error("an earlier library could not be unloaded");
    }
    handle.reset(dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL));
    if (!handle) {
        const std::string cause = dlerror();
        throw error(cause.starts_with(name) ? cause.substr(name.size() + 2)
                                            : cause);
    }
}

std::runtime_error
PartLibrary::error(const std::string &cause) const
{
    return std::runtime_error(kind + " library " + path + ": " + cause);
}

void *
PartLibrary::symbol(const char *name) const
{
    void *const address = dlsym(handle.get(), name);
    if (address == nullptr)
        throw error(std::string("it does not export ") + name);
    return address;
}

void
PartLibrary::requireVersion(std::uint32_t version, std::uint32_t newest) const
{
    if (version == 0 || version > newest) {
        throw error("it has version " + std::to_string(version) +
                    " of the interface, and the newest is " +
                    std::to_string(newest));
    }
}

} // namespace vbasim
